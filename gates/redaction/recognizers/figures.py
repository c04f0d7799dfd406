"""Tells a series of figures, such as "250 500 1000", from a private number that is written in the same groups."""

import re
from itertools import pairwise

from gates.redaction.recognizers.recognizer import label, words

_MONTH = (
    r"(?:jan|feb|f[eé]v|m[aä]r|a[pvb]r|ma[yi]|jun|jul|jui|aug|ao[uû]|ago|sep|o[ck]t|nov|d[eéi][cz]|ene)[a-zéû]{0,6}\.?"
)
_PERIOD = rf"(?:[qht][1-4]|(?:fy ?)?20\d\d|kw ?\d\d?|{_MONTH})"
# Words such as "sales" and "billing" are missing because they also name a department, which has a phone.
_MEASURES = words(
    """revenues? turnover profits? costs? prices? budgets? amounts? totals? sums? figures scores? counts?
    quantit(?:y|ies) qty sizes? widths? heights? lengths? weights? dimensions values limits thresholds tiers steps
    readings measurements results forecasts? targets? units visitors views downloads clicks latenc(?:y|ies) doses?
    volumes? rates margins? expenses income salar(?:y|ies) points percentiles breakpoints frequencies quarterly
    monthly weekly yearly ums[aä]tze? gewinne? kosten preise? summen? mengen? werte messwerte stückzahl(?:en)? stück
    anzahl gr[oö](?:ß|ss)en? betr[aä]ge? absatz ausgaben einnahmen maße punkte besucher staffeln? quartale?
    chiffres?\\sd'affaires recettes co[uû]ts? prix montants? quantit[eé]s? valeurs tailles ventes ingresos costos?
    costes precios? importes? cantidad(?:es)? valores gastos receitas? custos? preços? quantidades? fatturato ricavi
    costi prezzi importi valori omzet prijzen bedragen aantal(?:len)? omsättning przychody ceny выручка продажи цены
    суммы"""
)
_CJK_MEASURES = (
    "營收|营收|營業額|营业额|銷量|销量|銷售額|销售额|業績|业绩|收入|支出|成本|利潤|利润|價格|价格|金額|金额|數量|数量|預算|预算|庫存|库存"
    "|尺寸|分數|分数|季度|売上|価格|予算|매출|가격|수량"
)
_MEASURED = label(
    rf"(?:{_MEASURES}|{_CJK_MEASURES}|(?<![a-z0-9]){_PERIOD}(?: ?[-/,] ?| | (?:to|bis|à|a) ){_PERIOD}(?![a-z0-9])"
    r"|\((?:in )?[kmt]?(?:€|\$|£|eur|usd|kg|mm|ms)\))"
    r"(?:[ (]{1,2}[\w/€$£%-]{1,14}\)?){0,3}?[^\W\d]{0,4}[ :=]{0,3}"
)
_ABOUT_A_PERSON = re.compile(words("ask at with from via bei unter von chez"), re.IGNORECASE)
_UNIT = re.compile(
    r" ?(?:[€$£¥円]|" + words("kg mg ml mm cm km px kwh rpm pcs units pieces stück chf gbp mio tsd respectively") + ")",
    re.IGNORECASE,
)
_SERIES = re.compile(r"[1-9]\d*(?:(?: +| ?- ?)[1-9]\d*)+")


def is_series(text: str, start: int, end: int, *, named: bool = False) -> bool:
    """Whether `text[start:end]` is several figures. `named` says that words nearby call it a private number.

    There are two signs: figures that are round or evenly stepped, and a label or unit that measures something. One is
    enough for figures that are only set apart by spaces. Against dashes or a name, it takes both.
    """
    written = text[start:end]
    if not _SERIES.fullmatch(written):
        return False
    signs = (is_regular(written), _is_measured(text, start, end))
    return all(signs) if named or "-" in written else any(signs)


def is_regular(written: str) -> bool:
    """Whether the figures are all round, or rise or fall by one step or one factor."""
    if not _SERIES.fullmatch(written):
        return False
    figures = [int(figure) for figure in re.findall(r"\d+", written)]
    if any(all(figure % unit == 0 for figure in figures) for unit in (10, 25)):
        return True
    steps = {after - before for before, after in pairwise(figures)}
    factors = {after / before for before, after in pairwise(figures)}
    return len(figures) > 2 and steps != {0} and (len(steps) == 1 or len(factors) == 1)


def _is_measured(text: str, start: int, end: int) -> bool:
    if _UNIT.match(text, end):
        return True
    measure = _MEASURED.search(text, max(0, start - 60), start)
    # In "for prices ask Amy 415 555 1234", the number is Amy's.
    return measure is not None and not _ABOUT_A_PERSON.search(measure[0])
