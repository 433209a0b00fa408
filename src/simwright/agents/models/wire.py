"""One conversation with a model, through pydantic-ai."""

import asyncio
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import pydantic_ai
from anyio.from_thread import start_blocking_portal
from pydantic_ai import Agent, ModelRetry, NativeOutput, PromptedOutput, Tool, ToolOutput, UsageLimits, exceptions
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_core import to_jsonable_python

from simwright.agents.models.client import ModelFailed, Models, Objection
from simwright.core.errors import InputError
from simwright.store.secrets import masked
from simwright.store.settings import Endpoint, Role

T = TypeVar("T")
# It would otherwise print a banner, and look online for a newer release.
pydantic_ai.BANNER_ENABLED = False
os.environ["PYDANTIC_AI_NO_VERSION_CHECK"] = "1"

_CORRECTIONS, _LONGEST_REPLY, _LONGEST_PAUSE = 3, 8000, 60
_LASTING = (exceptions.ModelRequestRejectedError, exceptions.ModelQuotaExceededError)
_OUTPUTS: dict[str, Any] = {"tool": ToolOutput, "native": NativeOutput, "prompted": PromptedOutput}


def _connect(endpoint: Endpoint) -> tuple[Model, Any]:
    """The model and its client. The clients' own retries are off, so that each attempt is counted and logged."""
    options: dict[str, Any] = {"api_key": endpoint.key() or "none", "base_url": endpoint.base_url, "max_retries": 0}
    if not (endpoint.key() or endpoint.base_url):
        raise ModelFailed(f"there is no key: set {endpoint.key_variable_name()}, or api_key in the settings")
    if endpoint.provider == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        anthropic = AsyncAnthropic(**options)
        return AnthropicModel(endpoint.name, provider=AnthropicProvider(anthropic_client=anthropic)), anthropic
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    client = AsyncOpenAI(**options)
    provider = (
        OpenAICompatibleProvider("compatible", openai_client=client)
        if endpoint.base_url
        else OpenAIProvider(openai_client=client)
    )
    return OpenAIChatModel(endpoint.name, provider=provider), client


def _parts(message: ModelMessage) -> list[dict[str, Any]]:
    names = ("part_kind", "tool_name", "args", "content")
    found = [{name: getattr(part, name) for name in names if hasattr(part, name)} for part in message.parts]
    return list(to_jsonable_python(found, fallback=str, bytes_mode="base64"))


class _Recorded(WrapperModel):
    """Logs each request, charges it to the budget, and repeats one that failed for a passing reason."""

    def __init__(self, model: Model, models: Models, role: Role, endpoint: Endpoint) -> None:
        super().__init__(model)
        self._models, self._role, self._endpoint = models, role, endpoint

    def _seconds_left(self) -> float:
        spent, caps = self._models.spent, self._models.settings
        for name in ("requests", "tokens", "seconds"):
            if getattr(spent, name) >= (cap := getattr(caps, f"max_{name}")):
                raise ModelFailed(f"the campaign has used its {cap:,g} {name} (max_{name} in the settings)")
        return caps.max_seconds - spent.seconds

    def _charge(self, kind: str, text: str, started: float, data: dict[str, Any]) -> None:
        data |= {"model": self._endpoint.name, "seconds": round(time.monotonic() - started, 3)}
        self._models.spent.add(data)
        self._models.log(self._role, kind, text, data=data)

    def _cost(self, response: ModelResponse) -> float | None:
        if prices := self._endpoint.prices:
            return (prices[0] * response.usage.input_tokens + prices[1] * response.usage.output_tokens) / 1e6
        with suppress(LookupError, AssertionError):
            return float(response.cost().total_price)
        return None

    async def request(self, messages: list[ModelMessage], *arguments: Any, **options: Any) -> ModelResponse:
        self._seconds_left()
        sent = {"instructions": getattr(messages[0], "instructions", None)} if len(messages) == 1 else {}
        self._models.log(self._role, "prompted", self._endpoint.name, data=sent | {"parts": _parts(messages[-1])})
        for attempt in range(self._models.settings.retries + 1):
            started, left = time.monotonic(), self._seconds_left()
            try:
                async with asyncio.timeout(min(left, self._endpoint.timeout)):
                    response = await super().request(messages, *arguments, **options)
                break
            except (exceptions.ModelAPIError, exceptions.UnexpectedModelBehavior, TimeoutError) as error:
                cause = str(error)[:500] or "it did not answer in time"
                if getattr(error, "status_code", None) in (401, 403):
                    cause = f"its server refused the key, so check [model] in the settings ({cause})"
                again = not isinstance(error, _LASTING) and attempt < self._models.settings.retries
                await asyncio.sleep(
                    again * min(getattr(error, "retry_after", None) or 2**attempt, _LONGEST_PAUSE, left)
                )
                self._charge("model_error", cause, started, {})
                if not again:
                    raise ModelFailed(masked(cause)) from None
        usage, cost = response.usage, self._cost(response)
        data = {"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens, "cost_usd": cost}
        text = f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out" + (f", ${cost:.4f}" if cost else "")
        self._charge("replied", text, started, data | {"parts": _parts(response)})
        return response


def _as_tool(tool: Any) -> Tool[None]:
    def call(**arguments: Any) -> str:
        try:
            return str(tool.call(arguments))
        except InputError as error:
            raise exceptions.ToolFailed(str(error)) from None

    return Tool.from_schema(call, tool.name, tool.description, tool.schema, sequential=True, strict=False)


def converse(
    models: Models,
    role: Role,
    instructions: str,
    prompt: str,
    reply: type[T],
    check: Callable[[T], None] | None,
    tools: Sequence[Any],
) -> T:
    endpoint, objections = models.settings.endpoint(role), []
    assert endpoint

    def validate(output: T) -> T:
        try:
            if check:
                check(output)
        except Objection as objection:
            objections.append(str(objection))
            raise ModelRetry(str(objection)) from None
        return output

    async def run() -> T:
        model, client = _connect(endpoint)
        agent: Agent[None, T] = Agent(
            _Recorded(model, models, role, endpoint),
            instructions=instructions,
            output_type=_OUTPUTS[endpoint.output](reply),
            tools=[_as_tool(tool) for tool in tools],
            retries=_CORRECTIONS,
            model_settings={"max_tokens": endpoint.max_reply_tokens or _LONGEST_REPLY},
        )
        agent.output_validator(validate)
        async with client:
            try:
                return (await agent.run(masked(prompt), usage_limits=UsageLimits(request_limit=None))).output
            except (exceptions.AgentRunError, exceptions.UserError) as error:
                spent = isinstance(error, exceptions.UnexpectedModelBehavior) and "retries" in str(error)
                cause = "none of its replies had the form that was asked for" if spent else str(error)[:500]
                raise ModelFailed(objections[-1] if objections else cause) from None

    # In a thread of its own, since the caller may be inside an event loop already, as in a notebook.
    with start_blocking_portal() as portal:
        return portal.call(run)
