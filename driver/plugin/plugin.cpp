// memopt as a pass of LLVM's. The module goes through the C API as bitcode, and the result takes its place.

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <llvm/Analysis/GlobalsModRef.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>

#include <memopt.h>

using namespace llvm;

namespace {

// What -Rpass and -pass-remarks match.
constexpr const char *NAME = "memopt";
constexpr const char *USUAL_PASSES = "memory<O2>";

using Result = std::unique_ptr<MemoptResult, decltype(&memopt_result_free)>;

StringRef setting(const char *name, StringRef otherwise) {
  const char *value = std::getenv(name);
  return value && *value ? value : otherwise;
}

Result optimize(const Module &module, const std::string &passes) {
  SmallVector<char, 0> bitcode;
  raw_svector_ostream stream(bitcode);
  WriteBitcodeToFile(module, stream);
  LLVMContext &context = module.getContext();
  MemoptOptions *options = memopt_options_new();
  memopt_options_set_passes(options, passes.c_str());
  memopt_options_set_name(options, module.getModuleIdentifier().c_str());
  memopt_options_set_heap_is_watched(options, setting("MEMOPT_HEAP_IS_WATCHED", "0") != "0");
  memopt_options_set_remarks(options,
                             context.getLLVMRemarkStreamer() || context.getDiagHandlerPtr()->isAnyRemarkEnabled(NAME));
  Result result(memopt_optimize(bitcode.data(), bitcode.size(), options), memopt_result_free);
  memopt_options_free(options);
  return result;
}

// Reads the result into the context of `old`, as if that had never been there. Otherwise each struct type would get a
// suffix, and in a link-time context each debug type would resolve to the old one, with its old compile unit.
Expected<std::unique_ptr<Module>> read(const MemoptResult &result, Module &old) {
  LLVMContext &context = old.getContext();
  std::vector<std::pair<StructType *, std::string>> names;
  for (StructType *type : old.getIdentifiedStructTypes()) {
    names.emplace_back(type, type->getName());
    type->setName("");
  }
  bool uniquesTypes = context.isODRUniquingDebugTypes();
  context.disableDebugTypeODRUniquing();
  size_t size;
  const char *bitcode = memopt_result_output(&result, &size);
  auto module = parseBitcodeFile(MemoryBufferRef(StringRef(bitcode, size), old.getModuleIdentifier()), context);
  if (uniquesTypes)
    context.enableDebugTypeODRUniquing();
  if (!module)
    for (auto &[type, name] : names)
      type->setName(name);
  return module;
}

// LLVM's move assignment leaves behind the tables of named metadata and of comdats, so those are made anew.
void replace(Module &module, Module &optimized) {
  std::vector<std::pair<std::string, std::vector<MDNode *>>> lists;
  for (NamedMDNode &list : optimized.named_metadata())
    lists.push_back({list.getName().str(), {list.op_begin(), list.op_end()}});
  for (Module *each : {&module, &optimized})
    for (NamedMDNode &list : make_early_inc_range(each->named_metadata()))
      list.eraseFromParent();
  module = std::move(optimized);
  for (auto &[name, nodes] : lists) {
    NamedMDNode *list = module.getOrInsertNamedMetadata(name);
    for (MDNode *node : nodes)
      list->addOperand(node);
  }
  for (GlobalObject &object : module.global_objects()) {
    if (const Comdat *theirs = object.getComdat()) {
      Comdat *ours = module.getOrInsertComdat(theirs->getName());
      ours->setSelectionKind(theirs->getSelectionKind());
      object.setComdat(ours);
    }
  }
}

DebugLoc locate(const MemoptRemark &remark, const Function &function) {
  DISubprogram *scope = function.getSubprogram();
  if (!scope || !remark.line)
    return {};
  LLVMContext &context = function.getContext();
  DIFile *file = DIFile::get(context, remark.file, scope->getDirectory());
  return DILocation::get(context, remark.line, remark.column, DILexicalBlockFile::get(context, scope, file, 0));
}

template <typename Kind> void emit(const MemoptRemark &remark, const Function &function) {
  Kind diagnostic(NAME, remark.name, locate(remark, function), &function.getEntryBlock());
  diagnostic << remark.pass << ": " << remark.message;
  function.getContext().diagnose(diagnostic);
}

void emitRemarks(const MemoptResult &result, const Module &module) {
  for (size_t index = 0; const MemoptRemark *remark = memopt_result_remark(&result, index); index++) {
    const Function *function = module.getFunction(remark->function);
    if (!function || function->isDeclaration())
      continue;
    if (remark->kind == MEMOPT_REMARK_KIND_PASSED)
      emit<OptimizationRemark>(*remark, *function);
    else if (remark->kind == MEMOPT_REMARK_KIND_MISSED)
      emit<OptimizationRemarkMissed>(*remark, *function);
    else
      emit<OptimizationRemarkAnalysis>(*remark, *function);
  }
}

struct MemoptPass : PassInfoMixin<MemoptPass> {
  std::string passes;

  explicit MemoptPass(StringRef passes) : passes(passes) {}
  static StringRef name() { return NAME; }

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &analyses) {
    auto giveUp = [&](const std::string &cause, DiagnosticSeverity severity) {
      module.getContext().diagnose(DiagnosticInfoGeneric("memopt left the module as it was: " + cause, severity));
      return PreservedAnalyses::all();
    };
    Result result = optimize(module, passes);
    if (MemoptStatus status = memopt_result_status(result.get()); status != MEMOPT_STATUS_OK)
      return giveUp(memopt_result_error(result.get()), status == MEMOPT_STATUS_BAD_OPTION ? DS_Error : DS_Warning);
    auto optimized = read(*result, module);
    if (!optimized)
      return giveUp(toString(optimized.takeError()), DS_Warning);

    // The cached analyses point into the functions that are about to go.
    PreservedAnalyses none = PreservedAnalyses::none();
    none.abandon<GlobalsAA>();
    analyses.invalidate(module, none);
    replace(module, **optimized);
    emitRemarks(*result, module);
    return none;
  }
};

// `memopt`, or `memopt<dse;gvn>`. LLVM has already cut its pipeline at each comma, so semicolons part the passes.
bool parsePass(StringRef text, ModulePassManager &manager, ArrayRef<PassBuilder::PipelineElement>) {
  if (text == NAME)
    text = USUAL_PASSES;
  else if (!text.consume_front("memopt<") || !text.consume_back(">"))
    return false;
  std::string passes(text);
  int depth = 0;
  for (char &letter : passes) {
    depth += (letter == '<') - (letter == '>');
    if (letter == ';' && depth == 0)
      letter = ',';
  }
  manager.addPass(MemoptPass(passes));
  return true;
}

void addTo(ModulePassManager &manager, OptimizationLevel level) {
  if (level == OptimizationLevel::O0)
    return;
  manager.addPass(MemoptPass(setting("MEMOPT_PASSES", USUAL_PASSES)));
  // LLVM's pipeline has computed this for the passes that follow, and they do not ask for it themselves.
  manager.addPass(RequireAnalysisPass<GlobalsAA, Module>());
}

void registerCallbacks(PassBuilder &builder) {
  builder.registerPipelineParsingCallback(parsePass);
  auto inOptimizer = [](ModulePassManager &manager, OptimizationLevel level, ThinOrFullLTOPhase) {
    addTo(manager, level);
  };
  if (setting("MEMOPT_PLACE", "early") == "last")
    builder.registerOptimizerLastEPCallback(inOptimizer);
  else
    builder.registerOptimizerEarlyEPCallback(inOptimizer);
  // The pipeline of full LTO has no place for a module pass between its inliner and its vectorizers.
  builder.registerFullLinkTimeOptimizationLastEPCallback(addTo);
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, NAME, memopt_version(), registerCallbacks};
}
