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
from dispatch.models.keys import ApiKey
from dispatch.models.ledger import Basis, Call, CallStatus, Meter, Purpose, Spend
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
    "Lease",
    "Meter",
    "Pause",
    "Purpose",
    "Queue",
    "Spend",
    "Task",
    "TaskBody",
    "TaskStatus",
    "Throttle",
    "ToolServer",
]
