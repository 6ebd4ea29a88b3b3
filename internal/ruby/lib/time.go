package lib

import "example.com/pullet/internal/ruby"

var TimeClass = class("Time", ruby.ObjectClass)
