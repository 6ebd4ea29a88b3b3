function web::local_secret(String[1] $path) >> Sensitive[String] {
  Sensitive(file($path))
}
