"""A Tetris Bot Protocol engine for tests: engine.py MODE [FILE].

It tracks the board from the messages that it receives, so a wrong message results in an illegal move. In any mode
except `correct` it fails on its third move. Given FILE, it starts a child and writes both process ids there.
"""

import json, os, subprocess, sys, time

CELLS = {"I": [(-1, 0), (1, 0), (2, 0)], "J": [(-1, 0), (-1, 1), (1, 0)], "L": [(-1, 0), (1, 0), (1, 1)],
         "O": [(0, 1), (1, 0), (1, 1)], "S": [(-1, 0), (0, 1), (1, 1)], "T": [(-1, 0), (0, 1), (1, 0)],
         "Z": [(-1, 1), (0, 1), (1, 0)]}
ORIENTATIONS = ["north", "east", "south", "west"]


def send_message(**message):
    print(json.dumps(message), flush=True)


def get_cells(location):
    offsets = [(0, 0)] + CELLS[location["type"]]
    for _ in range(ORIENTATIONS.index(location["orientation"])):
        offsets = [(y, -x) for x, y in offsets]
    return [(location["x"] + x, location["y"] + y) for x, y in offsets]


def list_placements(shape):
    heights = [max((y + 1 for y in range(40) if board[y][x]), default=0) for x in range(10)]
    for orientation in ORIENTATIONS:
        for column in range(10):
            location = {"type": shape, "orientation": orientation, "x": column, "y": 0}
            if all(0 <= x < 10 for x, _ in get_cells(location)):
                location["y"] = max(heights[x] - y for x, y in get_cells(location))
                piece = get_cells(location)
                holes = sum(y > heights[x] and (x, y - 1) not in piece for x, y in piece)
                if max(heights) < 18:
                    yield 8 * holes + sum(y for _, y in piece), location


def apply_move(location):
    global board, hold
    shape = queue.pop(0)
    if shape != location["type"]:
        hold, shape = shape, hold or queue.pop(0)
    for x, y in get_cells(location):
        board[y][x] = shape
    board = ([row for row in board if not all(row)] + [[None] * 10 for _ in range(4)])[:40]


def send_suggestion():
    best = sorted([*list_placements(queue[0]), *list_placements(hold or queue[1])], key=lambda drop: drop[0])[:1]
    moves = [{"location": location, "spin": "none"} for _, location in best]
    floating = {"location": {"type": queue[0], "orientation": "north", "x": 4, "y": 15}, "spin": "none"}
    failure_mode = mode if suggestion_count >= 2 else "correct"
    if failure_mode == "crash":
        sys.exit(3)
    if failure_mode == "hang":
        time.sleep(60)
    if failure_mode == "junk":
        print("Segmentation fault (not really)", flush=True)
    if failure_mode == "refuse":
        send_message(type="error", reason="unsupported_rules")
    send_message(type="unknown", note="an unknown message is ignored, and so is a first choice that is illegal")
    send_message(type="suggestion", moves={"illegal": [floating], "resign": []}.get(failure_mode, moves and [floating, *moves]))


mode, suggestion_count = sys.argv[1], 0
if len(sys.argv) > 2:
    with open(sys.argv[2], "a") as file:
        print(os.getpid(), subprocess.Popen(["sleep", "60"], stdout=subprocess.DEVNULL).pid, file=file)
send_message(type="info", name="Mock", version="1", author="", features=[])
for message in map(json.loads, sys.stdin):
    kind = message["type"]
    if kind == "rules":
        send_message(type="ready")
    elif kind == "start":
        board, queue, hold = message["board"], message["queue"], message["hold"]
        bag = message["randomizer"]["bag_state"]
        print("start, with garbage" if any("G" in row for row in board) else "start", file=sys.stderr)
    elif kind == "new_piece":
        queue.append(message["piece"])
        bag.remove(message["piece"])
        bag = bag or list(CELLS)
    elif kind == "play":
        apply_move(message["move"]["location"])
    elif kind == "suggest":
        send_suggestion()
        suggestion_count += 1
    elif kind == "quit":
        break
