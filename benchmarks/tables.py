"""Measures how a sheet's time and memory grow with its rows, and what it does to another chat meanwhile.

    python -m benchmarks.tables [--rows 5000 50000]

Each size gets a daemon of its own. The sheet has an address in each row, and is ready when the model is asked about it.
Meanwhile somebody else writes twice a second. Memory is the peak of the daemon and its children together. The status is
1 if ten times the rows take more than twelve times as long, if memory passes 1 GB, if the model reads an address, or
if the sheet that comes back is wrong.
"""

import argparse
import io
import itertools
import random
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import anyio
import psutil
from python_calamine import CalamineWorkbook

from benchmarks.processes import cpu_seconds
from tests.documents import xlsx
from tests.gateway.world import World
from tests.platforms.model import Call, echo
from tests.platforms.platform import AMY, BEN, Upload
from tests.platforms.uploads import first_file

PATIENCE = 400
NUMBERS = itertools.count()


def sheet(count):
    chance = random.Random(count)
    rows = [["id", "email", "region", "day", "amount"]]
    for number in range(count):
        address = f"{''.join(chance.choices('abcdefghiklmnoprstu', k=chance.randint(5, 12)))}{number}@customer.com"
        day = f"2024-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"
        rows.append([number, address, chance.choice(["North", "South", "East"]), day, chance.randint(1, 10**6) / 100])
    return Upload("sales.xlsx", xlsx(Sales=rows))


def rows_in(file):
    """Without the days, which come back as dates."""
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(file.content)).get_sheet_by_index(0, load_merged_cells=False)
    return [row[:3] + row[4:] for row in sheet.to_python()]


def answer(request):
    if "send it" in request.prompt:
        return Call("send_file", name="north.xlsx", sql="select * from sales where region = 'North'")
    return "The sheet is ready." if 'table="sales"' in request.prompt else echo(request)


async def reply_seconds(slack):
    began = time.monotonic()
    word = f"ping{next(NUMBERS)}x"
    await slack.reply(await slack.say(BEN, word), word, PATIENCE)
    return time.monotonic() - began


async def measure(count):
    upload = sheet(count)
    busy = []
    sizes = []

    async def chat():
        while True:
            await anyio.sleep(0.5)
            busy.append(await reply_seconds(slack))

    async def watch(daemon):
        while True:
            with suppress(psutil.Error):
                sizes.append(sum(each.memory_info().rss for each in (daemon, *daemon.children())) / 2**20)
            await anyio.sleep(0.1)

    with TemporaryDirectory() as folder:
        async with World(Path(folder)) as world:
            slack = await world.add("slack")
            world.model.default = answer
            async with world.process("[gates.rate]\nper_minute = 0") as process, anyio.create_task_group() as tasks:
                quiet = [await reply_seconds(slack) for _ in range(10)]
                tasks.start_soon(chat)
                tasks.start_soon(watch, psutil.Process(process.pid))
                cpu = cpu_seconds(process.pid)
                began = time.monotonic()
                await slack.reply(await slack.say(AMY, "look", upload=upload), "is ready", PATIENCE)
                seconds = time.monotonic() - began
                cpu = cpu_seconds(process.pid) - cpu
                sent = await first_file(slack, await slack.say(AMY, "send it"), PATIENCE)
                sending = time.monotonic() - began - seconds
                tasks.cancel_scope.cancel()
            leaked = world.model.saw("@customer")
    northern = [row for row in rows_in(upload) if row[2] == "North"]
    is_right = rows_in(sent)[1:] == northern and not leaked
    print(
        f"{count:,} rows: ready in {seconds:.1f} s ({cpu:.1f} s of CPU), a third sent back in {sending:.1f} s, "
        f"peak {max(sizes):.0f} MB. Another chat's replies: median {median(busy):.2f} s, slowest {max(busy):.2f} s; "
        f"before the sheet, median {median(quiet):.2f} s. The sheet is {'right' if is_right else 'WRONG'}."
    )
    return seconds, cpu, max(sizes) < 1000 and is_right


async def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, nargs=2, default=[5000, 50_000])
    few, many = parser.parse_args().rows
    small, large = [await measure(count) for count in (few, many)]
    print(
        f"{many / few:g} times the rows: {large[0] / small[0]:.1f} times the time, {large[1] / small[1]:.1f} the CPU."
    )
    return small[2] and large[2] and large[0] / small[0] <= 1.2 * many / few


if __name__ == "__main__":
    raise SystemExit(not anyio.run(main))
