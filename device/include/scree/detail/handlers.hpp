// Describes an epoch's handlers. A handler names its message in a nested type, or else, as a lambda does, in
// its second parameter.
#pragma once

#include <type_traits>

#include <scree/detail/context_state.hpp>

namespace scree::detail {

/// Holds an epoch's handlers. Unlike std::tuple, it is as plain as they are, and works in device code.
template <class... Handlers>
struct HandlerList {};

template <class First, class... Rest>
struct HandlerList<First, Rest...> {
  First first;
  HandlerList<Rest...> rest;
};

inline HandlerList<> list_of() { return {}; }

template <class First, class... Rest>
HandlerList<First, Rest...> list_of(const First& first, const Rest&... rest) {
  return {first, list_of(rest...)};
}

/// `Context` is void if the handler takes any.
template <class Ctx, class Taken>
struct Parameters {
  using Context = std::remove_cvref_t<Ctx>;
  using Message = std::remove_cvref_t<Taken>;
};

template <class Result, class Handler, class Ctx, class Message>
Parameters<Ctx, Message> parameters_of(Result (Handler::*)(Ctx, Message) const);

template <class Handler>
concept NamesItsMessage = requires {
  typename Handler::Message;
};
template <class Handler>
concept ShowsItsParameters = !NamesItsMessage<Handler> && requires {
  parameters_of(&Handler::operator());
};

template <class Handler>
struct ParametersOf : Parameters<void, char> {};  // Runtime::epoch refuses such a handler.
template <NamesItsMessage Handler>
struct ParametersOf<Handler> : Parameters<void, typename Handler::Message> {};
template <ShowsItsParameters Handler>
struct ParametersOf<Handler> : decltype(parameters_of(&Handler::operator())) {};

template <class Handler>
using MessageOf = typename ParametersOf<Handler>::Message;

template <class Message, class... Handlers>
inline constexpr u32 kHandlersOf = (0U + ... + (std::is_same_v<Message, MessageOf<Handlers>> ? 1U : 0U));

template <class Message, class... Handlers>
SCREE_FN constexpr u32 handler_index() {
  const bool takes[] = {std::is_same_v<Message, MessageOf<Handlers>>..., true};
  u32 index = 0;
  while (!takes[index]) ++index;
  return index;
}

template <Ring kRing, class... Handlers>
class BasicContext;

/// Stands for the handler of a message. A handler's context applies nothing, so it needs to know no more.
template <class Taken>
struct HandlerOf {
  using Message = Taken;
};

template <class... Handlers>
using ContextOfHandlers = BasicContext<Ring::handler, HandlerOf<MessageOf<Handlers>>...>;

template <class Ctx>
inline constexpr bool kIsHandlerContext = false;
template <class... Handlers>
inline constexpr bool kIsHandlerContext<BasicContext<Ring::handler, Handlers...>> = true;

/// A functor that names its message may still take one particular context.
template <class Handler>
struct ContextTakenBy {
  using type = typename ParametersOf<Handler>::Context;
};
template <class Handler>
requires kIsHandlerContext<typename decltype(parameters_of(&Handler::operator()))::Context>
struct ContextTakenBy<Handler> {
  using type = typename decltype(parameters_of(&Handler::operator()))::Context;
};

/// Says whether a handler may be given a `Ctx`: it must number its messages as the epoch does.
template <class Ctx, class... Handlers>
inline constexpr bool kSuitsHandlers = std::is_void_v<Ctx>;
template <class... Messages, class... Handlers>
inline constexpr bool kSuitsHandlers<BasicContext<Ring::handler, HandlerOf<Messages>...>, Handlers...> =
    (... && (kHandlersOf<Messages, Handlers...> == 1 &&
             handler_index<Messages, Handlers...>() == handler_index<Messages, HandlerOf<Messages>...>()));

template <class Handler, class Ctx>
SCREE_INLINE void call_handler(const Handler& handler, Ctx& context, const MessageOf<Handler>& message) {
  using Own = typename ContextTakenBy<Handler>::type;
  if constexpr (std::is_void_v<Own> || std::is_same_v<Own, Ctx>) {
    handler(context, message);
  } else {
    Own own(state_of(context));
    handler(own, message);
  }
}

}  // namespace scree::detail
