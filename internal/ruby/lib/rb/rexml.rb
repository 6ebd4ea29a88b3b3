# frozen_string_literal: true

require 'rexml/nodes'
require 'rexml/text'
require 'rexml/prolog'
require 'rexml/attributes'
require 'rexml/contents'
require 'rexml/element'
require 'rexml/document'
require 'rexml/parser'
require 'rexml/formatters'
require 'rexml/xpath'
require 'rexml/signatures'
