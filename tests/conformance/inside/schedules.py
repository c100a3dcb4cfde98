"""One spelling for the schedules of both sides."""

PRESETS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@quarterly": "0 0 1 */3 *",
    "@yearly": "0 0 1 1 *",
}


def cron(expression):
    return PRESETS.get(expression) or " ".join(expression.split())


def condition(needs, terms):
    terms = sorted(set(terms))
    return terms[0] if len(terms) == 1 else f"{needs}({', '.join(terms)})"
