# frozen_string_literal: true

# What REXML's methods were written for. Ruby's own do many things with other arguments, so those are refused.
module REXML
  pattern = /\A#{Parser::NAME}\z/
  name = ->(given) { given.is_a?(String) && pattern.match?(given) }
  text = [String, Symbol, Numeric, true, false, NilClass]
  path = [String, NilClass]
  flag = [true, false, NilClass]
  owner = [Element, NilClass]
  options = [Hash, NilClass]
  output = ->(given) { given.is_a?(String) || (given.respond_to?(:write) && !given.is_a?(Node)) }
  source = ->(given) { given.nil? || given.is_a?(String) || given.respond_to?(:read) }
  [Node, XMLDecl, DocType].each { |kind| kind.__takes__('to_s') }
  Document.__takes__('initialize', source, options)
  Document.__takes__('add <<', [Element, XMLDecl, Comment, Instruction, Text, DocType])
  Element.__takes__('initialize', [name, Element], owner, options)
  Element.__takes__('context=', options)
  [Child, Text].each { |kind| kind.__takes__('parent=', owner) }
  Element.__takes__('write', output, Integer)
  Element.__takes__('[]', [Integer, String, Symbol])
  Element.__takes__('add_attribute', [name, Attribute], text)
  Element.__takes__('add_attributes', [Hash, Array])
  Element.__takes__('add_element', [name, Element], options)
  Element.__takes__('add_namespace', String, path)
  Element.__takes__('attribute delete_attribute get_elements', String)
  Element.__takes__('namespace', String)
  Element.__takes__('name=', name)
  Element.__takes__('add_text', [String, Child])
  Element.__yields__('each_element each_recursive')
  Parent.__takes__('add push << unshift index', Child)
  Parent.__takes__('insert_before insert_after', [String, Child], Child)
  Parent.__takes__('replace_child', Child, Child)
  Elements.__takes__('add <<', [name, Element])
  Elements.__takes__('[]', [Integer, String])
  Elements.__takes__('[]=', [Integer, String], Element)
  Elements.__yields__('each collect')
  Elements.define_method(:inject) { |*| __refuse__('the method REXML::Elements#inject') }
  Attributes.__takes__('[] get_attribute', String)
  Attributes.__takes__('[]=', name, [*text, Attribute])
  Attributes.__takes__('add <<', Attribute)
  Attributes.__takes__('delete', [String, Attribute])
  Attribute.__takes__('initialize', name, text, owner)
  Attribute.__takes__('name=', name)
  Attribute.__takes__('element=', owner)
  Text.__takes__('initialize', String, flag, owner, flag)
  Text.__takes__('value= <<', String)
  Comment.__takes__('initialize', String, owner)
  Comment.__takes__('string=', String)
  Instruction.__takes__('initialize', String, path)
  Instruction.__takes__('content= target=', String)
  XMLDecl.__takes__('initialize', path, path, path)
  XMLDecl.__takes__('version=', String)
  XMLDecl.__takes__('encoding=', [/\A(?:utf-8|iso-8859-15?|us-ascii|windows-1252)\z/i, NilClass])
  Formatters::Default.__takes__('write', Child, output)
  Formatters::Pretty.__takes__('initialize', Integer)
  Text.singleton_class.__takes__('normalize unnormalize', Object)
  XPath.singleton_class.__takes__('match', [Child, Attribute], path, [Hash, NilClass], Hash)
end
