"""The usual names of columns, and what a cell looks like."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from pannier.ingest.probabilities import TRUTH
from pannier.model.text import folded

_CODE = "(?:id|no|nr|num|number|nummer|code|key)"
_ROLES = {
    "transaction": (
        "(?:transaction|trans|txn|tx|order|invoice|basket|receipt|ticket|cart|bill|session|recording"
        f"|transaktion|bestellung|bestell|rechnungs?|beleg|commande|facture|pedido|factura|заказ|чек){_CODE}?"
        "|tid|file(?:path|name)?|tumorsamplebarcode"
    ),
    "item": (
        f"(?:item|product|article|sku|stock|gene|species|artikel|produkt|produit|producto|товар)(?:{_CODE}"
        "|name|desc|description)?|description|commonname|scientificname|hugosymbol"
    ),
    "items": "items|products|productlist|itemset|itemlist|baskets|transactions",
    "probability": (
        "p|prob|proba|probability|score|confidence|conf|likelihood|chance|present|presence|detected"
        "|wahrscheinlichkeit|probabilit[eé]|probabilidad|вероятность"
    ),
    "count": "counts?|n|quantity|qty|abundance|individualcount|units|menge|anzahl|quantit[eé]|cantidad",
    "probabilities": "probs|probas|probabilities|scores|confidences|likelihoods|chances",
    "id": (
        f"|unnamed0|index(?:level0)?|rowlabels|{_CODE}"
        f"|(?:row|sample|patient|customer|user|member|subject|respondent|participant){_CODE}?"
    ),
}
_PATTERNS = {role: re.compile(pattern) for role, pattern in _ROLES.items()}
_ENDS_IN_ID = re.compile(r"(?:[\s_.-](?i:id|index)|[a-z]I[dD])$")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?\s*%?")


def usual(names: Sequence[Any], role: str) -> list[int]:
    """The positions of the names that usually mean this role."""
    return [position for position, name in enumerate(names) if _PATTERNS[role].fullmatch(_plain(name))]


def is_id_name(name: object) -> bool:
    """Whether a header is blank or a usual name for ids."""
    return bool(usual([name], "id") or usual([name], "transaction") or _ENDS_IN_ID.search(str(name).strip()))


def is_index_name(name: object) -> bool:
    """Whether a header is one that pandas or R puts over its own row numbers."""
    return _plain(name) in ("", "unnamed0", "indexlevel0")


def _plain(name: object) -> str:
    return re.sub(r"[\s_.:#()-]+", "", re.sub(r"(?<=\w)\W*%\W*$", "", folded(name)))


def is_number(cell: str) -> bool:
    """Whether a cell is written like a number."""
    return _NUMBER.fullmatch(cell) is not None


def is_integer(cell: str) -> bool:
    """Whether a cell is digits, perhaps after a minus."""
    return cell.isascii() and cell.removeprefix("-").isdigit()


def is_fraction(cell: str) -> bool:
    """Whether a cell is a number, and not a whole one such as `12` or `12.0`."""
    return is_number(cell) and not re.fullmatch(r"-?[0-9]+(?:[.,]0+)?", cell)


@lru_cache(4096)
def is_value(cell: str) -> bool:
    """Whether a cell is a number or a word for yes or no."""
    return is_number(cell) or cell.lower() in TRUTH
