"""An owner, and kitchen goods with a plain colour for a picture."""

from datetime import UTC, datetime
from pathlib import Path

from django.contrib.auth.models import User
from oscar.apps.catalogue.categories import create_from_breadcrumbs
from oscar.apps.catalogue.models import Product, ProductClass
from oscar.apps.offer.models import Range
from oscar.apps.partner.models import Partner
from PIL import Image

GOODS = [
    ("Copper kettle", "Cookware", "54.00", 7, "darkorange"),
    ("Cast iron pan", "Cookware", "38.50", 12, "black"),
    ("Bamboo board", "Utensils", "16.00", 30, "green"),
    ("Bread knife", "Utensils", "22.90", 0, "silver"),
    ("Linen apron", "Textiles", "27.00", 9, "royalblue"),
    ("Oven gloves", "Textiles", "11.50", 21, "red"),
    ("Espresso cups", "Tableware", "19.00", 4, "purple"),
    ("Salad bowl", "Tableware", "24.00", 15, "gold"),
]

User.objects.create_superuser("owner", "owner@shop.example", "example")
kind = ProductClass.objects.create(name="Kitchen")
partner = Partner.objects.create(name="Depot")
Range.objects.create(name="Kitchen", is_public=True, includes_all_products=True)
Path("media").mkdir(exist_ok=True)
for day, (title, category, price, stock, colour) in enumerate(GOODS, 1):
    product = Product.objects.create(title=title, upc=f"K{day}0", product_class=kind)
    product.categories.add(create_from_breadcrumbs(category))
    product.stockrecords.create(partner=partner, partner_sku=day, price=price, num_in_stock=stock)
    Image.new("RGB", (200, 150), colour).save(f"media/{day}.png")
    product.images.create(original=f"{day}.png")
    date = datetime(2026, 4, day, tzinfo=UTC)
    Product.objects.filter(pk=product.pk).update(date_created=date, date_updated=date)
