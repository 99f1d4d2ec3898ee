"""A program: runs the `swarm` commands listed as JSON on standard input, without starting Python for each."""

import json
import sys

from swarm_site.cli import main

if __name__ == "__main__":
    for arguments in json.load(sys.stdin):
        sys.argv = ["swarm", *map(str, arguments)]
        print(f"\n$ {json.dumps(arguments)}", flush=True)
        try:
            main()
        except SystemExit as ending:
            print(f"\nexit {ending.code}", flush=True)
