# frozen_string_literal: true

# What REXML's methods were written for. Ruby's own do many things with other arguments, so those are refused.
module REXML
  name = /\A#{Parser::NAME}\z/
  text = [String, Symbol, Numeric, true, false, NilClass]
  path = [String, NilClass]
  Element.__takes__('[]', [Integer, String, Symbol])
  Element.__takes__('add_attribute', [name, Attribute], text)
  Element.__takes__('add_attributes', [Hash, Array])
  Element.__takes__('add_element', [name, Element], [Hash, NilClass])
  Element.__takes__('add_namespace', String, path)
  Element.__takes__('attribute delete_attribute get_elements', String)
  Element.__takes__('namespace', String)
  Element.__takes__('name=', name)
  Element.__takes__('add_text', [String, Child])
  Element.__yields__('each_element each_recursive')
  Parent.__takes__('index', [Child, NilClass])
  Parent.__takes__('insert_before insert_after', [String, Child], Child)
  Parent.__takes__('replace_child', Child, Child)
  Elements.__takes__('add <<', [name, Element, NilClass])
  Elements.__takes__('[]=', [Integer, String], Element)
  Elements.__yields__('each collect')
  Elements.define_method(:inject) { |*| __refuse__('the method REXML::Elements#inject') }
  Attributes.__takes__('[] get_attribute', String)
  Attributes.__takes__('[]=', name, [*text, Attribute])
  Attribute.__takes__('name=', name)
  Text.__takes__('value=', String)
  Comment.__takes__('string=', String)
  Instruction.__takes__('content= target=', String)
  XMLDecl.__takes__('version=', String)
  XMLDecl.__takes__('encoding=', [/\A(?:utf-8|iso-8859-1|us-ascii)\z/i, NilClass])
  Formatters::Default.__takes__('write', Child, Object)
  Formatters::Pretty.__takes__('initialize', Integer)
  Text.singleton_class.__takes__('normalize unnormalize', Object)
  XPath.singleton_class.__takes__('match', [Child, Attribute], path, [Hash, NilClass], Hash)
end
