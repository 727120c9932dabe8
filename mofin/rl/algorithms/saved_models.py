"""Opening the Stable-Baselines3 models of mofin 0.1.0, whose pickles name modules that moved."""

import base64
import io
import json
import pickle
import zipfile
from typing import Any, Self

from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.save_util import open_path

_PPO = "mofin.rl.algorithms.ppo"
_DQN = "mofin.rl.algorithms.dqn"
# By the module and the name in a saved file, those of today.
_MOVED_CLASSES = {
    ("mofin.rl.sb3_parts", "VectorCriticPolicy"): (f"{_PPO}.policy", "VectorCriticPolicy"),
    ("mofin.rl.sb3_parts", "VectorRolloutBuffer"): (f"{_PPO}.buffer", "VectorRolloutBuffer"),
    ("mofin.rl.dqn_parts", "ConditionedPolicy"): (f"{_DQN}.policy", "ConditionedPolicy"),
    ("mofin.rl.dqn_parts", "Categories"): (f"{_DQN}.policy", "OneHotExtractor"),
    ("mofin.rl.dqn_parts", "VectorReplayBuffer"): (f"{_DQN}.buffer", "VectorReplayBuffer"),
}


class MigratingUnpickler(pickle.Unpickler):
    """Finds the classes that have moved."""

    def find_class(self, module: str, name: str) -> Any:
        return super().find_class(*_MOVED_CLASSES.get((module, name), (module, name)))


class MigratingAlgorithm(BaseAlgorithm):
    """An algorithm whose `load` finds the classes that have moved. As ever, it runs pickles."""

    @classmethod
    def load(
        cls,
        path: Any,
        env: Any = None,
        device: Any = "auto",
        custom_objects: dict[str, Any] | None = None,
        *arguments: Any,
        **options: Any,
    ) -> Self:
        custom_objects = custom_objects or {}
        migrated = {
            key: MigratingUnpickler(io.BytesIO(pickled)).load()
            for key, pickled in _pickles_in(path).items()
            if key not in custom_objects and _names_a_moved_module(pickled)
        }
        return super().load(path, env, device, migrated | custom_objects, *arguments, **options)


def _names_a_moved_module(pickled: bytes) -> bool:
    return any(module.encode() in pickled for module, _ in _MOVED_CLASSES)


def _pickles_in(path: Any) -> dict[str, bytes]:
    """The pickled attributes of a saved model, which is a path or an open file."""
    file = open_path(path, "r", suffix="zip")
    try:
        with zipfile.ZipFile(file) as archive:
            attributes = json.loads(archive.read("data"))
    except (zipfile.BadZipFile, KeyError):
        return {}  # Stable-Baselines3 says what is wrong
    finally:
        if file is not path:
            file.close()
    return {
        key: base64.b64decode(value[":serialized:"])
        for key, value in attributes.items()
        if isinstance(value, dict) and ":serialized:" in value
    }
