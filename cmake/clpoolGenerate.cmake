# clpool_generate(TARGET HEADER ARGUMENT...)
#
# Writes what `clpool generate ARGUMENT...` prints to HEADER, in a folder on TARGET's include path,
# before TARGET is compiled. Relative paths in the arguments start at the current source folder.
#
#   clpool_generate(app particle.h particle.cl --struct Particle --layout tight)
#
# A struct may depend on any file that its source includes, so the command runs at every build.
# HEADER is replaced only if its text changes, so nothing is compiled again for no reason.
function(clpool_generate target header)
    if(NOT CLPOOL_COMMAND)
        message(FATAL_ERROR "clpool_generate needs the clpool command, which was not found. "
                            "Install clpool with -Dcli=enabled -Dlibclang=enabled, or set CLPOOL_COMMAND.")
    endif()
    if(NOT TARGET ${target} OR IS_ABSOLUTE "${header}" OR NOT ARGN)
        message(FATAL_ERROR "clpool_generate takes a target, a relative name for the header, and "
                            "the arguments of `clpool generate`, not: ${ARGV}")
    endif()

    set(folder "${CMAKE_CURRENT_BINARY_DIR}/clpool/${target}")
    set(path "${folder}/${header}")
    get_filename_component(parent "${path}" DIRECTORY)
    file(MAKE_DIRECTORY "${parent}")
    string(MAKE_C_IDENTIFIER "${target}_generate_${header}" step)
    add_custom_target(${step}
        COMMAND "${CLPOOL_COMMAND}" generate ${ARGN} > "${path}.new"
        COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${path}.new" "${path}"
        BYPRODUCTS "${path}"
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
        COMMENT "Generating ${header}"
        VERBATIM COMMAND_EXPAND_LISTS)
    add_dependencies(${target} ${step})
    set_property(TARGET ${target} APPEND PROPERTY INCLUDE_DIRECTORIES "${folder}")
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_INCLUDE_DIRECTORIES
                 "$<BUILD_INTERFACE:${folder}>")
endfunction()
