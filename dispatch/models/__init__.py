from dispatch.models.batches import (
    Attempt,
    AttemptStatus,
    Batch,
    BatchStatus,
    CheckStatus,
    Pause,
    Queue,
    Task,
    TaskBody,
    TaskStatus,
)
from dispatch.models.conversations import Mark
from dispatch.models.keys import ApiKey
from dispatch.models.ledger import Basis, Call, CallStatus, DailySpend, Meter, Purpose, Repricing, Spend
from dispatch.models.runners import Lease, Throttle
from dispatch.models.tools import ToolServer

__all__ = [
    "ApiKey",
    "Attempt",
    "AttemptStatus",
    "Basis",
    "Batch",
    "BatchStatus",
    "Call",
    "CallStatus",
    "CheckStatus",
    "DailySpend",
    "Lease",
    "Mark",
    "Meter",
    "Pause",
    "Purpose",
    "Queue",
    "Repricing",
    "Spend",
    "Task",
    "TaskBody",
    "TaskStatus",
    "Throttle",
    "ToolServer",
]
