# Each host of the demo manages only its own folder.
$root = "${facts['demo_dir']}/${trusted['hostname']}"

node /^web\d+\./ {
  include web
}

node /^lb\d+\./ {
  include balancer
}
