# mypy: ignore-errors
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

BF16: ElementType
BOOL: ElementType
DESCRIPTOR: _descriptor.FileDescriptor
ELEMENT_TYPE_UNSPECIFIED: ElementType
F16: ElementType
F32: ElementType
FP8: ElementType
I32: ElementType
I64: ElementType
I8: ElementType
U8: ElementType

class TaskDefinition(_message.Message):
    __slots__ = ["cost", "dimensions", "distributions", "family", "format_version", "inputs", "limits", "operation_rate", "outputs", "permitted_roundings", "rows", "scalars", "stages", "statement", "summary", "timed_cases"]
    class Buffer(_message.Message):
        __slots__ = ["exact", "in_place", "independent_errors", "name", "range", "shape", "type"]
        EXACT_FIELD_NUMBER: _ClassVar[int]
        INDEPENDENT_ERRORS_FIELD_NUMBER: _ClassVar[int]
        IN_PLACE_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        RANGE_FIELD_NUMBER: _ClassVar[int]
        SHAPE_FIELD_NUMBER: _ClassVar[int]
        TYPE_FIELD_NUMBER: _ClassVar[int]
        exact: bool
        in_place: bool
        independent_errors: str
        name: str
        range: TaskDefinition.Range
        shape: _containers.RepeatedScalarFieldContainer[str]
        type: ElementType
        def __init__(self, name: _Optional[str] = ..., type: _Optional[_Union[ElementType, str]] = ..., shape: _Optional[_Iterable[str]] = ..., exact: bool = ..., independent_errors: _Optional[str] = ..., in_place: bool = ..., range: _Optional[_Union[TaskDefinition.Range, _Mapping]] = ...) -> None: ...
    class Cost(_message.Message):
        __slots__ = ["bytes_read", "bytes_written", "operations"]
        BYTES_READ_FIELD_NUMBER: _ClassVar[int]
        BYTES_WRITTEN_FIELD_NUMBER: _ClassVar[int]
        OPERATIONS_FIELD_NUMBER: _ClassVar[int]
        bytes_read: str
        bytes_written: str
        operations: str
        def __init__(self, operations: _Optional[str] = ..., bytes_read: _Optional[str] = ..., bytes_written: _Optional[str] = ...) -> None: ...
    class Dimension(_message.Message):
        __slots__ = ["max", "min", "multiple_of", "name"]
        MAX_FIELD_NUMBER: _ClassVar[int]
        MIN_FIELD_NUMBER: _ClassVar[int]
        MULTIPLE_OF_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        max: int
        min: int
        multiple_of: str
        name: str
        def __init__(self, name: _Optional[str] = ..., min: _Optional[int] = ..., max: _Optional[int] = ..., multiple_of: _Optional[str] = ...) -> None: ...
    class Distribution(_message.Message):
        __slots__ = ["description", "name", "row_kinds"]
        DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        ROW_KINDS_FIELD_NUMBER: _ClassVar[int]
        description: str
        name: str
        row_kinds: int
        def __init__(self, name: _Optional[str] = ..., description: _Optional[str] = ..., row_kinds: _Optional[int] = ...) -> None: ...
    class Limit(_message.Message):
        __slots__ = ["expression", "max"]
        EXPRESSION_FIELD_NUMBER: _ClassVar[int]
        MAX_FIELD_NUMBER: _ClassVar[int]
        expression: str
        max: int
        def __init__(self, expression: _Optional[str] = ..., max: _Optional[int] = ...) -> None: ...
    class Range(_message.Message):
        __slots__ = ["max", "min"]
        MAX_FIELD_NUMBER: _ClassVar[int]
        MIN_FIELD_NUMBER: _ClassVar[int]
        max: float
        min: float
        def __init__(self, min: _Optional[float] = ..., max: _Optional[float] = ...) -> None: ...
    class Scalar(_message.Message):
        __slots__ = ["name", "values"]
        NAME_FIELD_NUMBER: _ClassVar[int]
        VALUES_FIELD_NUMBER: _ClassVar[int]
        name: str
        values: _containers.RepeatedScalarFieldContainer[float]
        def __init__(self, name: _Optional[str] = ..., values: _Optional[_Iterable[float]] = ...) -> None: ...
    class Stage(_message.Message):
        __slots__ = ["form", "items", "name", "rows", "width"]
        class Form(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
            __slots__ = []
        FORM_FIELD_NUMBER: _ClassVar[int]
        ITEMS_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        ROWS_FIELD_NUMBER: _ClassVar[int]
        SCATTER: TaskDefinition.Stage.Form
        TEAM: TaskDefinition.Stage.Form
        THREAD: TaskDefinition.Stage.Form
        WIDTH_FIELD_NUMBER: _ClassVar[int]
        form: TaskDefinition.Stage.Form
        items: str
        name: str
        rows: str
        width: str
        def __init__(self, name: _Optional[str] = ..., width: _Optional[str] = ..., form: _Optional[_Union[TaskDefinition.Stage.Form, str]] = ..., items: _Optional[str] = ..., rows: _Optional[str] = ...) -> None: ...
    class TimedCase(_message.Message):
        __slots__ = ["cost", "distribution", "shape"]
        COST_FIELD_NUMBER: _ClassVar[int]
        DISTRIBUTION_FIELD_NUMBER: _ClassVar[int]
        SHAPE_FIELD_NUMBER: _ClassVar[int]
        cost: TaskDefinition.Cost
        distribution: str
        shape: _containers.RepeatedScalarFieldContainer[int]
        def __init__(self, shape: _Optional[_Iterable[int]] = ..., distribution: _Optional[str] = ..., cost: _Optional[_Union[TaskDefinition.Cost, _Mapping]] = ...) -> None: ...
    COST_FIELD_NUMBER: _ClassVar[int]
    DIMENSIONS_FIELD_NUMBER: _ClassVar[int]
    DISTRIBUTIONS_FIELD_NUMBER: _ClassVar[int]
    FAMILY_FIELD_NUMBER: _ClassVar[int]
    FORMAT_VERSION_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    OPERATION_RATE_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    PERMITTED_ROUNDINGS_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    SCALARS_FIELD_NUMBER: _ClassVar[int]
    STAGES_FIELD_NUMBER: _ClassVar[int]
    STATEMENT_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    TIMED_CASES_FIELD_NUMBER: _ClassVar[int]
    cost: TaskDefinition.Cost
    dimensions: _containers.RepeatedCompositeFieldContainer[TaskDefinition.Dimension]
    distributions: _containers.RepeatedCompositeFieldContainer[TaskDefinition.Distribution]
    family: str
    format_version: int
    inputs: _containers.RepeatedCompositeFieldContainer[TaskDefinition.Buffer]
    limits: _containers.RepeatedCompositeFieldContainer[TaskDefinition.Limit]
    operation_rate: float
    outputs: _containers.RepeatedCompositeFieldContainer[TaskDefinition.Buffer]
    permitted_roundings: str
    rows: str
    scalars: _containers.RepeatedCompositeFieldContainer[TaskDefinition.Scalar]
    stages: _containers.RepeatedCompositeFieldContainer[TaskDefinition.Stage]
    statement: str
    summary: str
    timed_cases: _containers.RepeatedCompositeFieldContainer[TaskDefinition.TimedCase]
    def __init__(self, format_version: _Optional[int] = ..., family: _Optional[str] = ..., summary: _Optional[str] = ..., statement: _Optional[str] = ..., permitted_roundings: _Optional[str] = ..., inputs: _Optional[_Iterable[_Union[TaskDefinition.Buffer, _Mapping]]] = ..., outputs: _Optional[_Iterable[_Union[TaskDefinition.Buffer, _Mapping]]] = ..., dimensions: _Optional[_Iterable[_Union[TaskDefinition.Dimension, _Mapping]]] = ..., scalars: _Optional[_Iterable[_Union[TaskDefinition.Scalar, _Mapping]]] = ..., limits: _Optional[_Iterable[_Union[TaskDefinition.Limit, _Mapping]]] = ..., distributions: _Optional[_Iterable[_Union[TaskDefinition.Distribution, _Mapping]]] = ..., timed_cases: _Optional[_Iterable[_Union[TaskDefinition.TimedCase, _Mapping]]] = ..., cost: _Optional[_Union[TaskDefinition.Cost, _Mapping]] = ..., operation_rate: _Optional[float] = ..., rows: _Optional[str] = ..., stages: _Optional[_Iterable[_Union[TaskDefinition.Stage, _Mapping]]] = ...) -> None: ...

class ElementType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
