# Writes FILES, which are relative to ROOT, to OUTPUT as rows of EmbeddedChunk.
# String literals compile far faster than arrays of numbers, but MSVC limits their length.
set(chunk_bytes 4000)

set(rows "")
foreach(path IN LISTS FILES)
  file(SIZE ${ROOT}/${path} size)
  foreach(offset RANGE 0 ${size} ${chunk_bytes})
    file(READ ${ROOT}/${path} digits OFFSET ${offset} LIMIT ${chunk_bytes} HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${digits}")
    string(APPEND rows "{\"${path}\"sv, \"${escaped}\"sv},\n")
  endforeach()
endforeach()
file(WRITE ${OUTPUT} "${rows}")
