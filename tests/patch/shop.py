"""A file whose methods are too long for a hunk to show their names."""

from tests.patch.making import diff

PATH = "shop/cart.py"
METHOD_HEADINGS = r"\s*(def|class) "


def _method(owner, name):
    body = "".join(f"        {owner}_{name}_{number} = self.step({number})\n" for number in range(20))
    return f"    def {name}(self):\n{body}\n"


TEXT = "import tax\n\n\n" + "\n".join(
    f"class {owner.title()}:\n" + "".join(_method(owner, name) for name in ("add", "total"))
    for owner in ("cart", "till")
)
LINES = TEXT.splitlines()


def line_of(variable):
    return next(number for number, line in enumerate(LINES, 1) if line.startswith(f"        {variable} "))


def changed(*variables, text=TEXT):
    for variable in variables:
        text = text.replace(f" {variable} = self.step(", f" {variable} = self.jump(")
    return text


def change(*variables, **options):
    return diff(PATH, TEXT, changed(*variables), **options)


def show(first, last, form="{line}", text=TEXT):
    lines = enumerate(text.splitlines()[first - 1 : last], first)
    return "".join(form.format(number=number, line=line) + "\n" for number, line in lines)
