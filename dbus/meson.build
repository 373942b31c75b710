# Turns org.corral.X.xml into org.corral.X.h, which holds the adaptors of its interfaces.
bus_adaptors = generator(
  find_program('sdbus-c++-xml2cpp'),
  arguments: ['@INPUT@', '--adaptor=@OUTPUT@'],
  output: '@BASENAME@.h',
)
