/** Like `await`, but without a trip through the microtask queue when there is nothing to wait for. */
export function andThen<In, Out>(value: In | Promise<In>, next: (value: In) => Out | Promise<Out>): Out | Promise<Out> {
  return value instanceof Promise ? value.then(next) : next(value);
}
