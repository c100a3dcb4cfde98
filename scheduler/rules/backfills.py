from msgspec import Struct


class Plan(Struct, frozen=True):
    dag_id: str
