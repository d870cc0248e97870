"""Play a scene for the trainer that listens on 127.0.0.1. Like Unity, this ignores arguments that it doesn't know."""

import argparse
import json
import os
import sys
import traceback
import uuid
from pathlib import Path

from playfield.formats.messages import PROTOCOL
from stand_in.catalog import SCENES_HELP
from stand_in.faults import FAULTS
from stand_in.log import Log
from stand_in.player import Player


def _assignment(text):
    name, _, value = text.partition("=")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def _frame(text):
    channel, _, words = text.partition(":")
    return uuid.UUID(channel), words.encode()


def parse(arguments):
    parser = argparse.ArgumentParser(prog="python -m stand_in", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("scene", help=SCENES_HELP)
    add("--mlagents-port", dest="port", type=int, required=True)
    add("-logFile", "-logfile", dest="log", default="-", help="JSON lines of what happened; by default, to the console")
    add("--append-log", action="store_true", help="keep the lines of earlier launches, which Unity overwrites")
    add("--count", type=int, help="games in an area")
    add("--param", type=_assignment, action="append", default=[], metavar="NAME=VALUE", help="to make the scene with")
    add("--images", choices=["png", "raw"], help="by default, raw only if the sensor is")
    add("--package", default="3.0.0", help="before 3, an image's shape is height, width, channels")
    add("--protocol", default=PROTOCOL, help="before 1.3, actions use the old fields")
    add("--say", type=_frame, action="append", default=[], metavar="UUID:TEXT", help="a side channel frame to send")
    add("--step-seconds", type=float, default=0.0, help="how long to sleep in each step")
    add("--patience", type=float, default=120.0, help="seconds to wait for the port to answer")
    add("--fault", choices=FAULTS)
    add("--after", type=int, default=0, metavar="STEPS", help="when the fault comes")
    add("--once", type=Path, metavar="MARKER", help="have the fault only if this file is absent, and create it")
    return parser.parse_known_args(arguments)[0]


def main(arguments):
    options = parse(arguments)
    log = Log(options.log, options.append_log)
    log.write("start", arguments=arguments, pid=os.getpid(), port=options.port)
    try:
        Player(options, log).play()
    except Exception as error:
        log.write("error", traceback=traceback.format_exc(), message=str(error))
        raise


if __name__ == "__main__":
    main(sys.argv[1:])
