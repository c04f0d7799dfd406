"""The private values that messages and tool results carry, and the search for them."""

from contextlib import suppress

CARD = "5555 5555 5555 4444"
PHONE = "+44 20 7946 0958"
SECRET = "sk-ant-api03-" + "Zq7LmW2xKd9Rt4Vb8Ny3Hc6Jf1Pg5Us0" * 3
NEEDLES = [each.encode() for each in ("quince.", CARD, CARD.replace(" ", ""), "7946 0958", "2079460958", SECRET[13:45])]


def address(number):
    return f"quince.{number}@example.org"


def found_in(content):
    return [needle.decode() for needle in NEEDLES if needle in content]


def search(folder):
    """Every file, as raw bytes, so that journals and deleted rows count too. Returns the bytes read and the finds."""
    size = 0
    finds = set()
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):
            size += len(content := path.read_bytes())
            finds |= {f"{each} in {path.relative_to(folder)}" for each in found_in(content)}
    return size, finds
