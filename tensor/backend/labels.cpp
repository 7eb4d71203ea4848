#include "tensor/backend/labels.h"

namespace warpglass {
namespace {

thread_local simt::Label thread_label{.phase = "forward"};

std::string nested_module(std::string_view name) {
  const std::string& outer = thread_label.module;
  return outer + (outer.empty() || name.empty() ? "" : ".") + std::string(name);
}

simt::Label label_with_op(std::string_view op) {
  simt::Label label = thread_label;
  if (label.op.empty()) label.op = op;
  return label;
}

}  // namespace

const simt::Label& current_label() { return thread_label; }

LabelScope::LabelScope(simt::Label label) : Scope(set_for_now(thread_label, std::move(label))) {}
OpScope::OpScope(std::string_view op) : LabelScope(label_with_op(op)) {}
PhaseScope::PhaseScope(std::string phase) : Scope(set_for_now(thread_label.phase, std::move(phase))) {}
ModuleScope::ModuleScope(std::string_view name) : Scope(set_for_now(thread_label.module, nested_module(name))) {}

}  // namespace warpglass
