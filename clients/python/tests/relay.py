"""Stands between a client and the real server, to see the requests and to add faults."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import grpc

from kernelgate.v1 import reward_pb2, service_pb2

_MESSAGES = {
    "GradeBatch": (service_pb2.SubmitSourcesRequest, service_pb2.BatchResult),
    "WaitGrades": (service_pb2.SubmissionIds, service_pb2.BatchResult),
    "SubmitSources": (service_pb2.SubmitSourcesRequest, service_pb2.SubmitSourcesResponse),
    "ScoreGrades": (reward_pb2.ScoreGradesRequest, reward_pb2.ScoreGradesResponse),
    "ListRewards": (reward_pb2.ListRewardsRequest, reward_pb2.ListRewardsResponse),
    "ListTasks": (service_pb2.ListTasksRequest, service_pb2.ListTasksResponse),
    "GetTask": (service_pb2.GetTaskRequest, service_pb2.Task),
}
_OPTIONS = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]


class Relay(grpc.GenericRpcHandler):
    def __init__(self, upstream):
        self.requests = defaultdict(list)
        # By method: called with the request, one reply and the context. It may edit or abort.
        self.hooks = {}
        self._channel = grpc.insecure_channel(upstream, _OPTIONS)
        self._server = grpc.server(ThreadPoolExecutor(4), [self], options=_OPTIONS)
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        self._server.start()

    def close(self):
        self._server.stop(None).wait()
        self._channel.close()

    def fail_source(self, text, times):
        """The grader seems to fail on the sources that hold `text`, this many times."""

        def hook(request, result, context):
            nonlocal times
            if times > 0 and text.encode() in request.sources[result.index].source:
                times -= 1
                result.failure.code = grpc.StatusCode.INTERNAL.value[0]
                result.failure.message = "the judge tripped"

        self.hooks["GradeBatch"] = hook

    def break_once(self, method, after):
        """The connection seems to break once `after` replies have passed."""

        def hook(request, reply, context):
            nonlocal after
            after -= 1
            if after == -1:
                context.abort(grpc.StatusCode.UNAVAILABLE, "cut")

        self.hooks[method] = hook

    def batch_sizes(self):
        return [len(request.sources) for request in self.requests["GradeBatch"]]

    def service(self, details):
        if details.method.endswith(("GradeBatch", "WaitGrades")):
            return grpc.unary_stream_rpc_method_handler(partial(self._forward, details.method))
        return grpc.unary_unary_rpc_method_handler(
            lambda data, context: list(self._forward(details.method, data, context))[0]
        )

    def _forward(self, path, data, context):
        method = path.rpartition("/")[2]
        request_type, reply_type = _MESSAGES[method]
        request = request_type.FromString(data)
        self.requests[method].append(request)
        try:
            # On the wire, one reply is a stream of one.
            for answer in self._channel.unary_stream(path)(data):
                reply = reply_type.FromString(answer)
                if hook := self.hooks.get(method):
                    hook(request, reply, context)
                yield reply.SerializeToString()
        except grpc.RpcError as error:
            context.set_trailing_metadata(error.trailing_metadata())
            context.abort(error.code(), error.details())
