from django.contrib import admin
from django.urls import path

from .models import Bestellung, Plant, Position, Supplier


class Positions(admin.TabularInline):
    model = Position
    extra = 0


admin.site.site_header = "Fernhill Nursery"
admin.site.register(Supplier)
admin.site.register(
    Plant,
    list_display=["name", "sku", "supplier", "price", "stock", "published"],
    list_editable=["stock", "published"],
    list_filter=["published", "supplier"],
    search_fields=["name"],
    list_per_page=7,
)
admin.site.register(
    Bestellung,
    inlines=[Positions],
    fieldsets=[
        (
            None,
            {
                "fields": [
                    "referenz",
                    "lieferant",
                    "lieferung",
                    "zahlungsziel",
                    ("express", "bezahlt"),
                ]
            },
        ),
        ("Interne Notizen", {"fields": ["notiz"], "classes": ["collapse"]}),
    ],
)
urlpatterns = [path("admin/", admin.site.urls)]
