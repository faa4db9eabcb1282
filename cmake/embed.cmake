# Writes OUTPUT, a C file whose array NAME holds the text files FILES (separated by commas).
# Run as: cmake -DOUTPUT=... -DNAME=... -DFILES=... -P embed.cmake
string(REPLACE "," ";" FILES "${FILES}")
set(rows "")
foreach(path IN LISTS FILES)
  get_filename_component(name "${path}" NAME)
  file(READ "${path}" bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND rows "    {\"${name}\", \"${bytes}\"},\n")
endforeach()
file(WRITE "${OUTPUT}"
  "#include \"formats/embedded.h\"\n\nconst struct embedded_file ${NAME}[] = {\n${rows}    {0, 0},\n};\n")
