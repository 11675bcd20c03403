"""The viewer, with headless Chromium on the same cores. Run it on an idle machine:

python -m benchmarks.viewer

It needs the `test` extra and Chromium.
"""

import os
import statistics
import time

import click

from gpuca import Life
from gpuca.core.timing import best_seconds
from tests import browsers

SIDE, SECONDS = 4096, 5

# Pictures of a new generation that the page paints in that time, and generations that pass.
_WATCH = """async (seconds) => {
  const shown = () => +document.querySelector("#figures dd").textContent.replaceAll(",", "");
  const seen = new Map();
  const note = () => seen.has(shown()) || seen.set(shown(), performance.now());
  const observer = new MutationObserver(() => requestAnimationFrame(note));
  observer.observe(document.querySelector("#figures dd"), { childList: true });
  await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
  observer.disconnect();
  const [, [first, start]] = seen, [last, end] = [...seen].at(-1);
  return [seen.size - 2, last - first].map((count) => (1000 * count) / (end - start));
}"""

# Milliseconds from a click until its effect is painted.
_ANSWER = """async ([control, effect]) => {
  const text = () => document.querySelector(effect).outerHTML;
  const [before, start] = [text(), performance.now()];
  document.querySelector(control).click();
  while (text() === before) await new Promise(requestAnimationFrame);
  return performance.now() - start;
}"""


def flat_out(page, life):
    """Frames and generations a second, and the share of the rate alone: medians of five.

    The two take turns, since a shared host's speed drifts.
    """
    trials = []
    for _ in range(5):
        frames, rate = page.evaluate(_WATCH, 3)
        page.click("#run")
        page.wait_for_timeout(300)
        trials.append((frames, rate, rate * best_seconds(lambda: life.step(65536), 0, 1) / 65536))
        page.click("#run")
        page.wait_for_timeout(500)
    return map(statistics.median, zip(*trials, strict=True))


def set_speed(page, presses):
    page.locator("#speed").press("End")
    for _ in range(presses):
        page.locator("#speed").press("ArrowLeft")
        time.sleep(0.2)
    time.sleep(1)


def answers(page, name, control, effect, count=20):
    times = []
    for _ in range(count):
        time.sleep(0.23)
        times.append(page.evaluate(_ANSWER, [control, effect]))
    print(f"  {name}: median {statistics.median(times):.0f} ms, longest {max(times):.0f} ms")


@click.command()
@click.option("--device", default="opencl")
def main(device):
    life = Life.random(SIDE, seed=1, device=device).step()
    os.environ |= {"POCL_KERNEL_CACHE": "0", "PYOPENCL_NO_CACHE": "1"}  # as on a first visit
    with browsers.viewer("--device", device) as address, browsers.chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto(address)
        page.wait_for_selector("#table button")
        for name in ("width", "height"):
            page.fill(f"#board [name={name}]", str(SIDE))
        page.click("text=Random fill")
        page.wait_for_selector("body:not(.busy)")
        page.wait_for_timeout(5000)
        set_speed(page, 6)
        frames, _ = page.evaluate(_WATCH, SECONDS)
        print(f"The whole board at 60 generations a second: {frames:.0f} frames a second")
        set_speed(page, 0)
        frames, rate, share = flat_out(page, life)
        print(f"Flat out: {frames:.1f} frames a second")
        print(f"  {rate:,.0f} generations a second, {share:.0%} of the rate alone")
        birth = "[aria-label='Birth with 6']"
        answers(page, "Run and Stop", "#run", "#run")
        answers(page, "a rule that has to be compiled", birth, birth, 1)
        page.wait_for_timeout(5000)
        answers(page, "a rule used before", birth, birth)
        answers(page, "Step", "#step", "#figures dd")
        answers(page, "Random fill", "#fill", "#figures dd:nth-of-type(2)")


if __name__ == "__main__":
    main()
