# What a resource type does: small objects, readers, blocks and constants.
module Kinds
  ALL = %i[file link directory].freeze
end

class Param
  attr_accessor :value
  attr_reader :name

  def initialize(name, options = {})
    @name = name
    @options = options
  end

  def valid?(kind) = Kinds::ALL.any? { |k| k == kind }
  def each_option = @options.each { |key, value| yield key, value }
end

seen = Hash.new(0)
20_000.times do |i|
  param = Param.new(:mode, a: 1, b: 2)
  param.value = i
  param.each_option { |key, value| seen[key] += value }
  param.valid?(:link) && param.respond_to?(:munge) || param.name.is_a?(Symbol)
end
