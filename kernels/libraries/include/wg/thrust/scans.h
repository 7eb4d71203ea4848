// Running totals, over a whole range or within each run of equal keys.
#pragma once

namespace thrust {
namespace detail {

template <class T, bool kOnDevice, class Source, class Op, class Out>
Out scan_into(Policy<kOnDevice> policy, ptrdiff_t n, Source load, Op op, Out out) {
  if constexpr (kOnDevice) {
    const Scan<T, Op, true> scan(policy, n, load, op);
    each(policy, n, [through = scan.reader(), to = raw(out)](ptrdiff_t i) { to[i] = through(i); });
  } else if (n > 0) {  // Without a buffer, so that a kernel's thread can do it. Loads stay a step ahead of stores.
    T total = load(0);
    for (ptrdiff_t i = 1; i < n; ++i) {
      T next = load(i);
      raw(out)[i - 1] = total;
      total = op(total, next);
    }
    raw(out)[n - 1] = total;
  }
  return out + n;
}

/// Whether element i is the first of a run of equal keys.
template <class Keys, class Same>
auto run_starts(Keys keys, Same same) {
  return [=, key = raw(keys)](ptrdiff_t i) mutable -> bool { return i == 0 || !same(key[i - 1], key[i]); };
}

/// The total of a stretch of elements since the last start of a run within it, and how many runs start there.
template <class T>
struct RunTotal {
  ptrdiff_t runs;
  T total;
};

/// Associative if `op` is, so an ordinary scan can restart at each run.
template <class T, class Op>
struct JoinRuns {
  Op op;
  RunTotal<T> operator()(RunTotal<T> a, RunTotal<T> b) {
    return {a.runs + b.runs, b.runs > 0 ? b.total : T(op(a.total, b.total))};
  }
};

template <class T, class Op, bool kOnDevice>
struct ScanOfRuns : Scan<RunTotal<T>, JoinRuns<T, Op>, kOnDevice> {
  template <class Starts, class Source>
  ScanOfRuns(Policy<kOnDevice> policy, ptrdiff_t n, Starts starts, Source load, Op op)
      : ScanOfRuns::Scan(policy, n, flagged(starts, load), {op}) {}

  template <class Starts, class Source>
  static auto flagged(Starts starts, Source load) {
    return [=](ptrdiff_t i) mutable { return RunTotal<T>{starts(i), load(i)}; };
  }
};

template <class T, bool kOnDevice, class Starts, class Source, class Op, class Out>
Out scan_runs_into(Policy<kOnDevice> policy, ptrdiff_t n, Starts starts, Source load, Op op, Out out) {
  const ScanOfRuns<T, Op, kOnDevice> scan(policy, n, starts, load, op);
  each(policy, n, [through = scan.reader(), to = raw(out)](ptrdiff_t i) { to[i] = through(i).total; });
  return out + n;
}

}  // namespace detail

template <bool kOnDevice, class In, class Out, class Op = plus<>>
Out inclusive_scan(__WG_POLICY, In first, In last, Out out, Op op = {}) {
  using T = detail::Value<In>;
  return detail::scan_into<T>(policy, last - first, detail::loading<T>(first), op, out);
}

template <bool kOnDevice, class In, class Out, class T = detail::Value<In>, class Op = plus<>>
Out exclusive_scan(__WG_POLICY, In first, In last, Out out, T init = T(), Op op = {}) {
  const auto shifted = [=, load = detail::loading<T>(first)](ptrdiff_t i) { return i == 0 ? init : load(i - 1); };
  return detail::scan_into<T>(policy, last - first, shifted, op, out);
}

template <bool kOnDevice, class In, class Out, class F, class Op>
Out transform_inclusive_scan(__WG_POLICY, In first, In last, Out out, F f, Op op) {
  const transform_iterator<F, In> in(first, f);
  return thrust::inclusive_scan(policy, in, in + (last - first), out, op);
}

template <bool kOnDevice, class In, class Out, class F, class T, class Op>
Out transform_exclusive_scan(__WG_POLICY, In first, In last, Out out, F f, T init, Op op) {
  const transform_iterator<F, In> in(first, f);
  return thrust::exclusive_scan(policy, in, in + (last - first), out, init, op);
}

template <bool kOnDevice, class Keys, class In, class Out, class Same = equal_to<>, class Op = plus<>>
Out inclusive_scan_by_key(__WG_POLICY, Keys keys, Keys keys_end, In first, Out out, Same same = {}, Op op = {}) {
  using T = detail::Value<In>;
  const auto starts = detail::run_starts(keys, same);
  return detail::scan_runs_into<T>(policy, keys_end - keys, starts, detail::loading<T>(first), op, out);
}

template <bool kOnDevice, class Keys, class In, class Out, class T = detail::Value<In>, class Same = equal_to<>,
          class Op = plus<>>
Out exclusive_scan_by_key(__WG_POLICY, Keys keys, Keys keys_end, In first, Out out, T init = T(), Same same = {},
                          Op op = {}) {
  auto starts = detail::run_starts(keys, same);
  const auto load = detail::loading<T>(first);
  const auto shifted = [=](ptrdiff_t i) mutable { return starts(i) ? init : load(i - 1); };
  return detail::scan_runs_into<T>(policy, keys_end - keys, starts, shifted, op, out);
}

template <bool kOnDevice, class Keys, class In, class KeysOut, class Out, class Same = equal_to<>, class Op = plus<>>
pair<KeysOut, Out> reduce_by_key(__WG_POLICY, Keys keys, Keys keys_end, In first, KeysOut keys_out, Out out,
                                 Same same = {}, Op op = {}) {
  using T = detail::Value<In>;
  const ptrdiff_t n = keys_end - keys;
  if (n <= 0) return {keys_out, out};
  const auto starts = detail::run_starts(keys, same);
  const detail::ScanOfRuns<T, Op, kOnDevice> scan(policy, n, starts, detail::loading<T>(first), op);
  const detail::Snapshot<detail::Value<Keys>, kOnDevice> old_keys(policy, keys, n);
  const auto through = scan.reader();
  const auto key_to = detail::raw(keys_out);
  detail::start_each(policy, n, [=, key = old_keys.get(), to = detail::raw(out)](ptrdiff_t i) {
    const detail::RunTotal<T> here = through(i);
    if (i == 0 || through(i - 1).runs != here.runs) key_to[here.runs - 1] = key[i];
    if (i == n - 1 || through(i + 1).runs != here.runs) to[here.runs - 1] = here.total;
  });
  const ptrdiff_t runs = detail::evaluate<ptrdiff_t>(policy, [=] { return through(n - 1).runs; });
  return {keys_out + runs, out + runs};
}

// clang-format off
__WG_INFER_POLICY(inclusive_scan) __WG_INFER_POLICY(exclusive_scan) __WG_INFER_POLICY(transform_inclusive_scan)
__WG_INFER_POLICY(transform_exclusive_scan) __WG_INFER_POLICY(inclusive_scan_by_key)
__WG_INFER_POLICY(exclusive_scan_by_key) __WG_INFER_POLICY(reduce_by_key)
// clang-format on

}  // namespace thrust
