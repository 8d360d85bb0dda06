"""`uavnav train`, `uavnav export` and `uavnav reproduce`."""

from __future__ import annotations

import shlex
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from uav_bringup.commands.options import config_of
from uav_core.config import read_parameter_file
from uav_core.files import new_file, write_whole
from uav_rl_policy.policy import policy_from_bytes
from uav_training import RECIPES


def train(args: Namespace) -> dict[str, Any]:
    flags = {
        "train.algo": args.algo,
        "train.world": args.world,
        "train.steps": args.steps,
        "apf.enabled": False if args.no_apf else None,
    }
    config = config_of(args, flags, read_parameter_file(RECIPES / f"{args.recipe}.yaml") if args.recipe else None)
    from uav_training.learning.trainer import Trainer

    folder, trainer = Path(args.out).expanduser(), Trainer(config, args.seed, args.device, args.airsim)
    if args.start:
        trainer.start_from(Path(args.start).expanduser())
    # Not the command line: it names the folder, and the same run must give the same file wherever it is.
    made_by = ["uavnav", "train", *(("--recipe", args.recipe) if args.recipe else ()), "--seed", str(args.seed)]
    result = trainer.run(folder, shlex.join(made_by))
    return {
        "policy": str(folder / "policy.onnx"),
        "steps": result["steps"],
        "seconds": round(result["seconds"], 1),
        "best_at_step": result["best"]["steps"],
        "validation_success_rate": result["best"]["success_rate"],
    }


def export(args: Namespace) -> dict[str, Any]:
    config, source = config_of(args), Path(args.checkpoint).expanduser()
    target = new_file(args.out or source.with_suffix(".onnx"), (".onnx",))
    from uav_training.learning.export import export_file

    data = export_file(source, config, Path(args.vec_normalize) if args.vec_normalize else None)
    observation = policy_from_bytes(data, config).observation
    write_whole(target, data)
    return {"policy": str(target), "observation": observation}


def reproduce(args: Namespace) -> dict[str, Any]:
    from uav_training.papers.reproduce import reproduce_papers

    config = config_of(args, base={"profile": "paper"})
    folder = Path(args.out or "runs/reproduce" + "-quick" * args.quick)
    parts = args.only or ["tables", "sweeps", "dqn"]
    text, figures = reproduce_papers(
        config, folder.expanduser(), parts, args.seed, args.quick, args.workers, args.scheduler
    )
    print(f"tables and figures are in {folder}", file=sys.stderr)
    return figures if args.json else {"text": text}
