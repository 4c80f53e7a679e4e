# Prints the mixed log of a web server, a login service and an application.  Needs seed and lines.

function upto(limit) {
  seed = 39373 * seed % 2147483647
  return seed % limit
}

function one_of(list,    choices) {
  return choices[1 + upto(split(list, choices))]
}

function host() {
  return one_of("10.0 192.168 172.16 203.0") "." upto(8) "." upto(255)
}

function user() {
  return one_of("ada brian chen dmitri élodie fatima root") (upto(3) ? "" : upto(100))
}

function message(kind) {
  if (kind < 5)
    return sprintf("web: %s \"%s /%s/%d%s HTTP/1.1\" %d %d %s", host(), one_of("GET GET GET POST PUT"),
      one_of("api/v1/orders api/v2/users static/img search"), upto(9999),
      one_of(".png .html ?q=shoes&page=2 /edit"), one_of("200 200 200 301 404 500 503"),
      upto(50000), one_of("Mozilla/5.0 curl/7.88.1 Googlebot/2.1"))
  if (kind < 7)
    return sprintf("sshd[%d]: %s password for %s from %s port %d", upto(32768),
      one_of("Accepted Failed"), user(), host(), 1024 + upto(60000))
  return sprintf("app: %s request=%08x user=%s@example.%s took %d.%dms: %s", \
    one_of("INFO INFO DEBUG WARN ERROR"), upto(2147483647), user(), one_of("com org net"),
    upto(900), upto(10), one_of("ok ok cache-miss Timeout connection-refused retrying"))
}

BEGIN {
  for (second = 0; second < lines; second++)
    printf "2024-03-%02dT%02d:%02d:%02dZ %s\n", 1 + second / 1000, second / 60 % 24, second % 60,
      upto(60), message(upto(10))
}
