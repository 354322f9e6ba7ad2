"""Invented data."""

import sqlite3

VESSELS = (
    "Silver Tern,Maud Eriksen,Cabo Frio,Northern Wren,Alba Rosa,Kittiwake,"
    "Stella Borealis,Old Heron,Juno,Petrel"
)

with sqlite3.connect("harbour.db") as db:
    db.execute(
        "create table arrivals "
        "(id integer primary key, vessel, flag, cargo, berth, tonnage integer, agent)"
    )
    for i, vessel in enumerate(VESSELS.split(",")):
        flag = ["Norway", "Malta", "Portugal", "Norway"][i % 4]
        cargo = ["timber", "grain", "salt"][i % 3]
        agent = ["Holm Shipping", "Quayside Ltd"][i % 2]
        row = (301 + i, vessel, flag, cargo, f"B{i * 3 % 4 + 1}", 1200 + i * 1730 % 5100, agent)
        db.execute("insert into arrivals values (?, ?, ?, ?, ?, ?, ?)", row)
