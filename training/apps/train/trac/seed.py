"""Components, milestones and tickets, in a project that any visitor may administer."""

from trac.env import Environment
from trac.perm import PermissionSystem
from trac.ticket.model import Component, Milestone, Ticket

OWNERS = {
    "Android": "farid",
    "Billing": "greta",
    "Docs": "li",
    "Search": "omar",
    "Website": "sofia",
}
TICKETS = [
    ("Checkout page returns error 500", "defect", "blocker", "sofia", "Beta"),
    ("Cookie banner hides the menu", "defect", "critical", "omar", "Beta"),
    ("Add a Portuguese version", "enhancement", "major", "li", "Launch"),
    ("Renew the TLS certificate", "task", "major", "farid", "Alpha"),
    ("Compress hero images", "enhancement", "minor", "greta", "Polish"),
    ("Footer shows last year", "defect", "trivial", "sofia", "Polish"),
]

env = Environment("project")
env.config.set("header_logo", "src", "common/trac_banner.png")
env.config.save()
PermissionSystem(env).grant_permission("anonymous", "TRAC_ADMIN")
env.db_transaction("DELETE FROM component")
env.db_transaction("DELETE FROM milestone")
for name, owner in OWNERS.items():
    component = Component(env)
    component.name, component.owner = name, owner
    component.insert()
for name in ("Alpha", "Beta", "Launch", "Polish"):
    milestone = Milestone(env)
    milestone.name = name
    milestone.insert()
for values in TICKETS:
    ticket = Ticket(env)
    fields = ("summary", "type", "priority", "owner", "milestone")
    ticket.populate(dict(zip(fields, values, strict=True)))
    ticket.populate({"status": "new", "component": "Website", "reporter": "nadia"})
    ticket.insert()
