# Run with cmake -P. Writes OUTPUT, the C++ that defines `source` and `spirv` of a module, from the
# file SOURCE and from STEM_n.spv for each n of LANES, which are separated by "|".
cmake_minimum_required(VERSION 3.22)
string(REPLACE "|" ";" widths "${LANES}")

file(READ "${SOURCE}" source)
set(code "constexpr char source_text[] = R\"gpureco_source(${source})gpureco_source\";\n")
string(APPEND code "constexpr std::string_view source(source_text, sizeof source_text - 1);\n")

set(entries "")
foreach(lanes IN LISTS widths)
  file(READ "${STEM}_${lanes}.spv" bytes HEX)
  string(REGEX REPLACE "(..)(..)(..)(..)" "0x\\4\\3\\2\\1,\n" words "${bytes}")
  string(APPEND code "constexpr ::gpureco::u32 spirv_${lanes}[] = {\n${words}};\n")
  string(APPEND entries "{${lanes}, spirv_${lanes}}, ")
endforeach()
if(widths)
  string(APPEND code "constexpr ::gpureco::detail::SpirvCode spirv[] = {${entries}};\n")
else()
  string(APPEND code "constexpr std::span<const ::gpureco::detail::SpirvCode> spirv;\n")
endif()
file(WRITE "${OUTPUT}" "${code}")
