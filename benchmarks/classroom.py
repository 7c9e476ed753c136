"""Twenty visitors moving thresholds at once. Run `numsense warm --basics` first.

Twenty browsers would take the server's cores, so each visitor speaks Streamlit's protocol itself.
"""

import asyncio
import random
import time

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.common import report
from numsense_core.stats.grid import STOPS
from tests.browser.driving import serving

VISITORS, MOVES = 20, 15
#: Seconds between a redraw and the visitor's next move.
PAUSE = (0.5, 1.5)


async def redraw(connection: ClientConnection, request: BackMsg) -> list:
    """The page's elements, once it has run to its end."""
    await connection.send(request.SerializeToString())
    elements = []
    while True:
        message = ForwardMsg.FromString(await connection.recv())
        if message.delta.HasField("new_element"):
            elements.append(message.delta.new_element)
        if message.HasField("script_finished") and not message.script_finished:
            return elements


async def visit(address: str, number: int) -> list[tuple[float, bool]]:
    """Each move's wait, and whether its page came out right."""
    rng, moves, request = random.Random(number), [], BackMsg()
    request.rerun_script.page_name = "fraction_sense" if number % 4 == 3 else "number_sense"
    stream = address.replace("http", "ws") + "/_stcore/stream"
    async with connect(stream, origin=address, max_size=None, proxy=None) as connection:
        elements = await redraw(connection, request)
        slider = next(e.slider for e in elements if e.slider.label.endswith("above"))
        state = request.rerun_script.widget_states.widgets.add(id=slider.id)
        for _ in range(MOVES):
            await asyncio.sleep(rng.uniform(*PAUSE))
            state.string_array_value.data[:] = [stop := str(rng.choice(STOPS.targets[:7]))]
            start = time.perf_counter()
            elements = await redraw(connection, request)
            right = any(f"R² above {stop} for" in e.markdown.body for e in elements)
            moves.append((time.perf_counter() - start, right))
    return moves


async def whole_class(address: str) -> np.ndarray:
    return np.vstack(await asyncio.gather(*(visit(address, n) for n in range(VISITORS))))


def main() -> None:
    with serving("--classroom", "localhost") as (address, server):
        waits, right = asyncio.run(whole_class(address)).T
        process = psutil.Process(server.pid)
        report("Median redraw", np.median(waits), "s")
        report("95% of redraws within", np.quantile(waits, 0.95), "s", most=2)
        report(f"Right pages, of {len(right)}", right.sum(), "", least=len(right))
        report("Time spent on jobs", process.cpu_times().children_user, "s")
        report("Jobs still running", len(process.children()), "")
        report("Server memory", process.memory_info().rss / 1e9, "GB")


if __name__ == "__main__":
    main()
