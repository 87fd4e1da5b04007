// Turns nvcc's PTX into the interpreter's instructions.
#include <algorithm>
#include <cctype>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <set>
#include <stdexcept>

#include "test/Backends/Cuda/ptx/instructions.hpp"

namespace gpureco::test::ptx {
namespace {

using Words = std::vector<std::string>;

[[noreturn]] void refuse(const std::string& what) {
  throw std::runtime_error("the stand-in's interpreter does not take " + what);
}

Words split(std::string_view text, std::string_view separators) {
  Words words;
  for (std::size_t end = 0;;) {
    const std::size_t begin = text.find_first_not_of(separators, end);
    if (begin == text.npos) return words;
    end = text.find_first_of(separators, begin);
    words.emplace_back(text.substr(begin, end - begin));
  }
}

/// nvcc starts each on a new line. One that has no semicolon has only that line.
Words statements_of(std::string_view text) {
  Words statements;
  bool is_open = false;
  for (std::string line : split(text, "\n")) {
    line.erase(std::min(line.find("//"), line.size()));
    line.erase(0, line.find_first_not_of(" \t"));
    if (line.empty()) continue;
    if (is_open) statements.back() += " " + line;
    if (!is_open) statements.push_back(line);
    const bool may_go_on = is_open || line.starts_with(".extern") || line.starts_with("call");
    is_open = may_go_on && line.find(';') == std::string::npos;
  }
  return statements;
}

bool is_number(const std::string& word) { return word[0] == '-' || std::isdigit(word[0]) != 0; }

u64 number_in(const std::string& word) {
  constexpr int hexadecimal = 16;
  const bool is_float = word.starts_with("0f");
  return std::strtoull(word.c_str() + (is_float ? 2 : 0), nullptr, is_float ? hexadecimal : 0);
}

Window window_named(std::string_view space) {
  if (space == "local") return local;
  if (space == "shared") return shared;
  return space == "param" ? parameters : no_window;
}

const InstructionSet& instruction_set() {
  static const InstructionSet* const all = [] {
    auto* const set = new InstructionSet;  // Never freed: a stream's thread may outlive `main`.
    add_arithmetic(*set);
    add_accesses_and_jumps(*set);
    add_printing(*set);
    return set;
  }();
  return *all;
}

/// As ".shared .align 4 .b8 name[64]", perhaps with values after it.
struct Variable {
  explicit Variable(const Words& words, bool is_array) {
    auto word = words.begin() + 1;
    for (; word->starts_with('.'); ++word) {
      if (*word == ".align") {
        alignment = number_in(*++word);
      } else if (std::isdigit(word->back()) != 0) {
        element_bytes = number_in(word->substr(2)) / CHAR_BIT;
      }
    }
    name = *word++;
    bytes = element_bytes * (is_array ? number_in(*word++) : 1);
    alignment = std::max(alignment, element_bytes);
    values.assign(word, words.end());
  }

  /// Appends it to `used` bytes, and gives its offset.
  std::size_t place_after(std::size_t& used) const {
    const std::size_t offset = (used + alignment - 1) / alignment * alignment;
    used = offset + bytes;
    return offset;
  }

  std::string name;
  std::size_t alignment = 1;
  std::size_t element_bytes = 1;
  std::size_t bytes = 0;
  Words values;
};

class Reader {
 public:
  Code read(std::string_view text) {
    for (const std::string& statement : statements_of(text)) {
      const Words words = split(statement, " \t,;=()[]{}");
      if (statement.starts_with('{')) ++depth_;
      if (words.empty()) {
        if (statement.starts_with('}')) --depth_;
      } else if (words[0].starts_with('.')) {
        read_directive(words, statement.find('[') != std::string::npos);
      } else if (words[0].ends_with(':')) {
        kernel_->registers[register_named(words[0].substr(0, words[0].size() - 1))] =
            kernel_->code.size();
      } else {
        read_instruction(words, statement);
      }
    }
    return std::move(code_);
  }

 private:
  void read_directive(const Words& words, bool is_array) {
    const std::string& directive = words[0];
    if (directive == ".version") {
      code_.version = static_cast<int>(number_in(words[1]) * 10) + words[1].back() - '0';
    } else if (directive == ".target") {
      code_.target = static_cast<int>(number_in(words[1].substr(std::strlen("sm_"))));
    } else if (directive == ".visible" && words[1] == ".entry") {
      start_kernel(words[2]);
    } else if (directive == ".reg") {
      for (std::size_t word = 2; word < words.size(); ++word)
        declared_.insert(family_of(words[word]));
    } else if (directive == ".global") {
      add_module_data(Variable(words, is_array));
    } else if (const Window window = window_named(directive.substr(1)); window != no_window) {
      add_variable(Variable(words, is_array), window);
    } else if (directive != ".address_size" && directive != ".pragma" && directive != ".extern") {
      refuse(directive);
    }
  }

  void start_kernel(const std::string& name) {
    kernel_ = &code_.kernels[name];
    kernel_->registers.assign(fixed, 0);
    kernel_->registers[always_true] = 1;
    registers_ = {{"%tid.x", thread_index},
                  {"%ntid.x", thread_count},
                  {"%ctaid.x", block_index},
                  {"%nctaid.x", block_count}};
  }

  void add_module_data(const Variable& variable) {
    std::size_t used = code_.data.size();
    std::size_t offset = variable.place_after(used);
    addresses_[variable.name] = base_of(module_data) + offset;
    code_.data.resize(used);
    for (const std::string& word : variable.values) {
      if (!is_number(word)) refuse("the value " + word);
      const u64 value = number_in(word);
      std::memcpy(&code_.data.at(offset), &value, variable.element_bytes);
      offset += variable.element_bytes;
    }
  }

  void add_variable(const Variable& variable, Window window) {
    if (window == parameters && depth_ > 0) window = local;  // Of a call.
    const std::size_t offset = variable.place_after(kernel_->window_bytes[window]);
    addresses_[variable.name] = base_of(window) + offset;
    registers_.erase(variable.name);
    if (window == parameters) kernel_->parameters.emplace_back(offset, variable.bytes);
  }

  /// "%r" of "%r12" and of "%r<13>".
  static std::string family_of(const std::string& name) {
    return name.substr(0, name.find_first_of("<0123456789"));
  }

  u32 constant(u64 value) {
    kernel_->registers.push_back(value);
    return static_cast<u32>(kernel_->registers.size() - 1);
  }

  /// Also for a number, a label or a variable, which stands for its address in its own space.
  u32 register_named(const std::string& word) {
    if (const auto known = registers_.find(word); known != registers_.end()) return known->second;
    if (const auto variable = addresses_.find(word); variable != addresses_.end()) {
      const u64 address = variable->second;
      return constant(address >= base_of(module_data) ? address : address % base_of(1));
    }
    const bool is_declared = word[0] == '$' || word == "_" || declared_.contains(family_of(word));
    if (!is_number(word) && !is_declared) refuse("the operand " + word);
    return registers_[word] = constant(is_number(word) ? number_in(word) : 0);
  }

  void read_instruction(Words words, const std::string& statement) {
    Instruction instruction;
    if (words[0].starts_with('@')) {
      instruction.runs_if = words[0][1] != '!';
      instruction.guard = register_named(words[0].substr(instruction.runs_if ? 1 : 2));
      words.erase(words.begin());
    }
    const Words parts = split(words[0], ".");
    std::string opcode = words[0];
    words.erase(words.begin());
    if (parts[0] == "ld" || parts[0] == "st" || parts[0] == "atom") {
      opcode = read_access(parts, words, instruction);
    } else if (parts[0] == "cvta") {
      const bool leaves_generic = parts[1] == "to";
      opcode = leaves_generic ? "sub.u64" : "add.u64";
      words.push_back(std::to_string(base_of(window_named(parts[leaves_generic ? 2 : 1]))));
    } else if (parts[0] == "call") {
      opcode = "call " + words.at(1);
      words.erase(words.begin(), words.begin() + 2);
    } else if (parts[0] == "mov" && words.size() > 2) {
      opcode = (statement.find('{') < statement.find(',') ? "unpack." : "pack.") + parts[1];
    }
    for (const std::string& word : words)
      instruction.operands.at(instruction.operand_count++) = register_named(word);
    const auto known = instruction_set().find(opcode);
    if (known == instruction_set().end()) refuse(statement);
    instruction.run = known->second;
    kernel_->has_barrier |= opcode.starts_with("bar");
    kernel_->code.push_back(instruction);
  }

  /// Takes the address out of `words`, and gives the opcode.
  std::string read_access(const Words& parts, Words& words, Instruction& access) {
    const auto where = parts[0] == "st"   ? words.begin()
                       : parts[0] == "ld" ? words.end() - 1
                                          : words.begin() + 1;
    const Words terms = split(*where, "+");
    words.erase(where);
    access.offset = terms.size() > 1 ? number_in(terms[1]) : 0;
    if (const auto variable = addresses_.find(terms[0]); variable != addresses_.end()) {
      access.operands[0] = constant(variable->second);
    } else {
      access.operands[0] = register_named(terms[0]);
      for (const std::string& part : parts) access.base += base_of(window_named(part));
      if (access.base != 0) access.mask = UINT32_MAX;
    }
    access.operand_count = 1;
    return (parts[0] == "atom" ? "atom." + parts[parts.size() - 2] : parts[0]) + "." + parts.back();
  }

  Code code_;
  Kernel* kernel_ = nullptr;
  int depth_ = 0;  ///< Of braces.
  std::map<std::string, u32> registers_;
  std::map<std::string, u64> addresses_;
  std::set<std::string> declared_;
};

}  // namespace

Code read(std::string_view text) { return Reader().read(text); }

}  // namespace gpureco::test::ptx
