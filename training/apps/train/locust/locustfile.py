"""Idle users for Locust's start page to list."""

from locust import User, constant, task


class Shopper(User):
    wait_time = constant(1)

    @task
    def idle(self):
        pass


class GuestVisitor(Shopper):
    weight = 5


class WarehouseClerk(Shopper):
    weight = 2
