# Run with cmake -P. Stops the build at the mistakes in a module's OpenCL source SOURCE that some
# devices forgive and others do not. It needs only COMPILER, the host's, which reads the source as
# C: so the answer is the same with and without OpenCL tools, and whatever the project's flags.
cmake_minimum_required(VERSION 3.22)
set(ENV{LC_ALL} C)
separate_arguments(words NATIVE_COMMAND "${COMPILER_WORDS}")  # As in CXX="ccache g++".
set(c_compiler "${COMPILER}" ${words} -x c -std=gnu11)
set(edge "[^A-Za-z0-9_]")

function(refuse place)
  string(CONCAT text ${ARGN})
  # CMake leaves an indented message on one line.
  message(FATAL_ERROR " ${place}: ${text}")
endfunction()

function(refuse_at offending code file first_line)
  string(FIND "${code}" "${offending}" begin)
  math(EXPR begin "${begin} + 1")
  string(SUBSTRING "${code}" 0 ${begin} before)
  string(REGEX MATCHALL "\n" breaks "${before}")
  list(LENGTH breaks count)
  math(EXPR line "${first_line} + ${count} - 1")
  refuse("${file}:${line}" ${ARGN})
endfunction()

# Devices without doubles read 0.1 as a float and the others do not, so the bits would differ.
function(refuse_doubles code file first_line)
  set(exponent "[eE][-+]?[0-9]+")
  set(decimal "([0-9]+\\.[0-9]*|\\.[0-9]+)(${exponent})?|[0-9]+${exponent}")
  if(code MATCHES "[^A-Za-z0-9_.](${decimal}|0[xX][0-9a-fA-F.]+[pP][-+]?[0-9]+)[lL]?${edge}")
    refuse_at("${CMAKE_MATCH_0}" "${code}" "${file}" ${first_line} "${CMAKE_MATCH_1} is a double "
              "literal, which devices read differently. Write ${CMAKE_MATCH_1}F.")
  elseif(code MATCHES "${edge}double${edge}")
    refuse_at("${CMAKE_MATCH_0}" "${code}" "${file}" ${first_line}
              "a kernel cannot use double, which many devices lack. Write float.")
  endif()
endfunction()

# Checks the text between each two line markers. Gives all of it, without markers and strings.
function(check_types result text)
  string(REGEX REPLACE "\\\\." "" text "${text}")
  string(REGEX REPLACE "[][;]" " " text "${text}")
  string(REGEX REPLACE "\n# ([0-9]+) \"" "\n;\\1\"" parts "\n${text}")
  set(all "")
  foreach(part IN LISTS parts)
    if(part MATCHES "^([0-9]+)\"([^\"]*)\"[^\n]*(.*)$")
      set(place "${CMAKE_MATCH_2}" ${CMAKE_MATCH_1})
      string(REGEX REPLACE "\"[^\"\n]*\"|'[^'\n]*'" " " code "${CMAKE_MATCH_3}")
      refuse_doubles("${code}" ${place})
      string(APPEND all "${code}")
    endif()
  endforeach()
  set(${result} "${all}" PARENT_SCOPE)
endfunction()

# Sets callers_of_F, for every F that is called in the code, to the functions that call it.
function(find_callers code)
  string(REGEX MATCHALL "[^{}]*[{}]" pieces "${code}")
  set(depth 0)
  foreach(piece IN LISTS pieces)
    if(depth EQUAL 0)
      string(REGEX MATCH "([A-Za-z0-9_]+) *\\([^()]*\\)[ \t\n]*{$" head "${piece}")
      set(caller "${CMAKE_MATCH_1}")
    else()
      string(REGEX MATCHALL "[A-Za-z0-9_]+ *\\(" calls "${piece}")
      list(TRANSFORM calls REPLACE " *\\(" "")
      foreach(called IN LISTS calls)
        list(APPEND callers_of_${called} ${caller})
        set(callers_of_${called} "${callers_of_${called}}" PARENT_SCOPE)
      endforeach()
    endif()
    if(piece MATCHES "{$")
      math(EXPR depth "${depth} + 1")
    else()
      math(EXPR depth "${depth} - 1")
    endif()
  endforeach()
endfunction()

# The entry point of a `tiles` kernel has a barrier of its own. No other may lead to one.
function(check_barriers code)
  find_callers("${code}")
  set(waiting GR_BARRIER)
  set(way_from_GR_BARRIER GR_BARRIER)
  set(callers_of_GR_BARRIER ${callers_of_barrier})
  while(NOT waiting STREQUAL "")
    list(POP_FRONT waiting called)
    string(REGEX REPLACE "_call$" "" kernel ${called})
    if("gr_${kernel}" IN_LIST callers_of_${kernel}_call AND way_from_${kernel}
       AND NOT "gr_${kernel}" IN_LIST callers_of_barrier)
      refuse("kernel ${kernel}" "it has a barrier (${way_from_${kernel}}), which not all threads "
             "of a light or heavy kernel reach. Make its load `tiles` in the table.")
    endif()
    foreach(caller IN LISTS callers_of_${called})
      if(NOT way_from_${caller})
        set(way_from_${caller} "${caller} -> ${way_from_${called}}")
        list(APPEND waiting ${caller})
      endif()
    endforeach()
  endwhile()
endfunction()

# With one address space read as `volatile`, C warns wherever a pointer into it loses that word.
# Its other complaints are about OpenCL, which it does not know.
function(check_address_space space file)
  string(TOUPPER "GR_${space}" word)
  set(meanings -D__global= -D__local= -D__constant=)
  list(TRANSFORM meanings REPLACE "__${space}=" "__${space}=volatile")
  execute_process(COMMAND ${c_compiler} -fsyntax-only -Wcast-qual
                          -Wno-implicit-function-declaration ${meanings} "${file}"
                  OUTPUT_QUIET ERROR_VARIABLE log)
  set(place "\n([^\n]*:[0-9]+):[0-9]+: ")
  set(loss "discards '[a-z ]*volatile|volatile[^\n]* discards qualifiers|drops [a-z ]*volatile")
  if(NOT "\n${log}" MATCHES "${place}(warning|error): ([^\n]*(${loss}))(.*)")
    return()
  endif()
  set(where "${CMAKE_MATCH_1}")
  set(later "${CMAKE_MATCH_5}")
  set(what "this pointer")
  if(CMAKE_MATCH_3 MATCHES "^passing" AND later MATCHES "${place}note: ")
    set(what "a parameter here, which is passed in ${where},")
    set(where "${CMAKE_MATCH_1}")
  endif()
  refuse("${where}" "${what} points to ${space} memory, but is not declared so. "
         "Write ${word} before its type.")
endfunction()

set(preprocessed "${SOURCE}.i")
execute_process(COMMAND ${c_compiler} -E -nostdinc -w -DGR_LANES=1
                        -D__OPENCL_VERSION__=120 -D__kernel= -Dvolatile= -Dbool=_Bool -Dtrue=1
                        -Dfalse=0 "-Duchar=unsigned char" "-Dushort=unsigned short" -Duint=unsigned
                        "-Dulong=unsigned long" -DCLK_LOCAL_MEM_FENCE=1 -DCLK_GLOBAL_MEM_FENCE=2
                        "${SOURCE}"
                OUTPUT_VARIABLE text ERROR_VARIABLE log)
if(text STREQUAL "")
  refuse("${SOURCE}" "${COMPILER} cannot read it as C: ${log}")
endif()
file(WRITE "${preprocessed}" "${text}")
check_types(code "${text}")
check_barriers("${code}")
foreach(space IN ITEMS global local constant)
  check_address_space(${space} "${preprocessed}")
endforeach()
