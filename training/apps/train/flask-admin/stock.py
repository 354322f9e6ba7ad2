"""A small stock database for Flask-Admin to show."""

from flask import Flask, request
from flask_admin import Admin
from flask_admin.contrib.sqla import ModelView
from flask_admin.menu import MenuLink
from flask_admin.theme import Bootstrap4Theme
from flask_babel import Babel
from flask_sqlalchemy import SQLAlchemy

app = Flask(__name__)
app.config.update(SECRET_KEY="example", SQLALCHEMY_DATABASE_URI="sqlite://")
db = SQLAlchemy(app)
Babel(app, locale_selector=lambda: request.accept_languages.best_match(["en", "de"]))


class Product(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    name = db.Column(db.String(40))
    sku = db.Column(db.String(12))
    stock = db.Column(db.Integer)


class Supplier(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    firma = db.Column(db.String(40), nullable=False)
    kundennummer = db.Column(db.String(12))
    land = db.Column(db.Enum("Deutschland", "Schweiz", "Polen"))
    aktiv = db.Column(db.Boolean)
    kontakte = db.relationship("Contact", backref="supplier")


class Contact(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    supplier_id = db.Column(db.ForeignKey("supplier.id"))
    name = db.Column(db.String(40))
    telefon = db.Column(db.String(40))


class Products(ModelView):
    can_export = can_view_details = can_set_page_size = True
    page_size = 7
    column_searchable_list = ("name", "sku")
    column_filters = ("name", "stock")


class Suppliers(ModelView):
    inline_models = (Contact,)
    form_widget_args = {"kundennummer": {"disabled": True}}  # noqa: RUF012


admin = Admin(app, name="Stockroom", theme=Bootstrap4Theme(swatch="flatly"))
admin.add_view(Products(Product, db.session, name="Products"))
admin.add_view(Suppliers(Supplier, db.session, name="Suppliers"))
admin.add_view(ModelView(Contact, db.session, name="Contacts", category="People"))
admin.add_link(MenuLink("Log out", "/"))
NAMES = "Oak shelf,Desk lamp,Floor lamp,Wall clock,Bar stool,Glass vase,Bath mat"
with app.app_context():
    db.create_all()
    for i, name in enumerate(NAMES.split(",") * 4):
        db.session.add(Product(name=name, sku=f"SK-{2040 + i * 3}", stock=i * 37 % 90))
    people = [Contact(name="Jonas Weber", telefon="030 5550 112"), Contact(name="Mira Falk")]
    firm = Supplier(firma="Holzwerk Nord", kundennummer="K-7731", land="Schweiz", aktiv=True)
    firm.kontakte = people
    db.session.add(firm)
    db.session.commit()
