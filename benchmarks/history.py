"""Fills a scratch data folder with a synthetic history, for timing pages against.

    SWARM_HOME=$(mktemp -d) python -m benchmarks.history [--calls 1000000] [--days 90]

No model is called. Outcomes are drawn at random, and stored by the functions that store real ones.
Half of the calls are batches' and half are gateway turns, which are spread over every hour and so
make the rollups as long as they get.
"""

import argparse
import os
import sys
import time

import django


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--calls", type=int, default=1_000_000, help="ledger rows, at least")
    parser.add_argument("--days", type=int, default=90)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if not os.environ.get("SWARM_HOME"):
        sys.exit("Set SWARM_HOME to a scratch folder.")
    os.environ["DJANGO_SETTINGS_MODULE"] = "swarm_site.settings"
    django.setup()

    from benchmarks.synthetic.calendar import fill
    from dispatch.models import Batch
    from swarm_site.home import prepare_home

    prepare_home()
    if Batch.objects.exists():
        sys.exit("This data folder already has batches. Use a new one.")
    started = time.monotonic()
    calls = fill(options.calls, options.days, options.seed)
    print(f"{calls:,} calls in {Batch.objects.count():,} batches, in {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
