from django.db import models


class Supplier(models.Model):
    name = models.CharField(max_length=60)

    def __str__(self):
        return self.name


class Plant(models.Model):
    name = models.CharField(max_length=60)
    sku = models.CharField("SKU", max_length=10)
    supplier = models.ForeignKey(Supplier, models.CASCADE)
    price = models.DecimalField(max_digits=6, decimal_places=2)
    stock = models.IntegerField()
    published = models.BooleanField()

    def __str__(self):
        return self.name


class Bestellung(models.Model):
    referenz = models.CharField(max_length=20)
    lieferant = models.ForeignKey(Supplier, models.CASCADE)
    lieferung = models.DateTimeField()
    zahlungsziel = models.DateField()
    express = models.BooleanField("Expressversand")
    bezahlt = models.BooleanField()
    notiz = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "Bestellungen"

    def __str__(self):
        return self.referenz


class Position(models.Model):
    bestellung = models.ForeignKey(Bestellung, models.CASCADE)
    artikel = models.CharField(max_length=60)
    menge = models.IntegerField()

    class Meta:
        verbose_name_plural = "Positionen"

    def __str__(self):
        return self.artikel
