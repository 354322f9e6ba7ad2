"""Invented data."""

from django.contrib.auth.models import User
from nursery.models import Bestellung, Plant, Supplier

User.objects.create_superuser("marit", "marit@fernhill.example", "demo")
suppliers = [
    Supplier.objects.create(name=name)
    for name in ["Aldermoor Growers", "Brandt & Sohn", "Casa Verde"]
]
names = (
    "Aloe vera,Bird of paradise,Boston fern,Calathea,Dwarf lemon,English ivy,Fiddle-leaf fig,"
    "Hosta,Jade plant,Lavender,Monstera,Olive,Peace lily,Rosemary,Snake plant,Yucca"
)
for i, name in enumerate(names.split(",")):
    Plant.objects.create(
        name=name,
        sku=f"PL-{2040 + i * 13}",
        supplier=suppliers[i % 3],
        price=6.5 + i * 17 % 40,
        stock=(i + 7) * 23 % 55,
        published=i != 4,
    )
order = Bestellung.objects.create(
    referenz="B-2026-118",
    lieferant=suppliers[1],
    lieferung="2026-05-20 09:30Z",
    zahlungsziel="2026-06-15",
    express=True,
    bezahlt=False,
)
for artikel, menge in [("Lavendel", 40), ("Rosmarin", 25), ("Olivenbaum", 6)]:
    order.position_set.create(artikel=artikel, menge=menge)
