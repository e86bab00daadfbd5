"""How often `detected` is true for unrelated streams.

uv run python benchmarks/bayes_false_alarms.py
"""

import argparse

import numpy as np
from delay_sources import MARGIN, flares, observed_pair, red_noise, smooth, steady

from lenslab import estimate_delay


def delay(rng, trials):
    print("| Streams | Delays within a tenth of the window | Default range |\n|---|---|---|")
    for source in (steady, flares, red_noise, smooth):
        rates = []
        for delay_range in ((-MARGIN, MARGIN), None):
            sizes = [(photons, hard) for photons in (400, 3000) for hard in (False, True)] * (trials // 4)
            pairs = (observed_pair(source, photons, rng, hard, related=False) for photons, hard in sizes)
            found = sum(estimate_delay(pair.a, pair.b, delay_range=delay_range).detected for pair in pairs)
            rates.append(f"{found} of {len(sizes)}")
        print(f"| {source.__name__.replace('_', ' ')} | {' | '.join(rates)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--trials", type=int, default=100)
    arguments = parser.parse_args()
    delay(np.random.default_rng(arguments.seed), arguments.trials)
