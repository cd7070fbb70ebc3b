# mypy: ignore-errors
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ListRewardsRequest(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class ListRewardsResponse(_message.Message):
    __slots__ = ["functions"]
    FUNCTIONS_FIELD_NUMBER: _ClassVar[int]
    functions: _containers.RepeatedCompositeFieldContainer[RewardFunction]
    def __init__(self, functions: _Optional[_Iterable[_Union[RewardFunction, _Mapping]]] = ...) -> None: ...

class Reward(_message.Message):
    __slots__ = ["absence", "function", "id", "value", "value_alone"]
    class Absence(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    ABSENCE_EMULATOR: Reward.Absence
    ABSENCE_FIELD_NUMBER: _ClassVar[int]
    ABSENCE_UNSPECIFIED: Reward.Absence
    ABSENCE_UNSUPPORTED: Reward.Absence
    FUNCTION_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    VALUE_ALONE_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    absence: Reward.Absence
    function: str
    id: int
    value: float
    value_alone: float
    def __init__(self, id: _Optional[int] = ..., value: _Optional[float] = ..., absence: _Optional[_Union[Reward.Absence, str]] = ..., function: _Optional[str] = ..., value_alone: _Optional[float] = ...) -> None: ...

class RewardFunction(_message.Message):
    __slots__ = ["baselines", "description", "is_default", "least", "most", "name", "version"]
    BASELINES_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    IS_DEFAULT_FIELD_NUMBER: _ClassVar[int]
    LEAST_FIELD_NUMBER: _ClassVar[int]
    MOST_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    baselines: _containers.RepeatedScalarFieldContainer[str]
    description: str
    is_default: bool
    least: float
    most: float
    name: str
    version: int
    def __init__(self, name: _Optional[str] = ..., version: _Optional[int] = ..., description: _Optional[str] = ..., least: _Optional[float] = ..., most: _Optional[float] = ..., is_default: bool = ..., baselines: _Optional[_Iterable[str]] = ...) -> None: ...

class ScoreGradesRequest(_message.Message):
    __slots__ = ["allow_emulator", "groups", "reward", "skip_unsupported"]
    class Group(_message.Message):
        __slots__ = ["ids"]
        IDS_FIELD_NUMBER: _ClassVar[int]
        ids: _containers.RepeatedScalarFieldContainer[int]
        def __init__(self, ids: _Optional[_Iterable[int]] = ...) -> None: ...
    ALLOW_EMULATOR_FIELD_NUMBER: _ClassVar[int]
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    REWARD_FIELD_NUMBER: _ClassVar[int]
    SKIP_UNSUPPORTED_FIELD_NUMBER: _ClassVar[int]
    allow_emulator: bool
    groups: _containers.RepeatedCompositeFieldContainer[ScoreGradesRequest.Group]
    reward: str
    skip_unsupported: bool
    def __init__(self, groups: _Optional[_Iterable[_Union[ScoreGradesRequest.Group, _Mapping]]] = ..., reward: _Optional[str] = ..., allow_emulator: bool = ..., skip_unsupported: bool = ...) -> None: ...

class ScoreGradesResponse(_message.Message):
    __slots__ = ["rewards"]
    REWARDS_FIELD_NUMBER: _ClassVar[int]
    rewards: _containers.RepeatedCompositeFieldContainer[Reward]
    def __init__(self, rewards: _Optional[_Iterable[_Union[Reward, _Mapping]]] = ...) -> None: ...
