# frozen_string_literal: true

module Pullet
  # Reads what a source stands for: a puppet: URL, or a path.
  class Served
    attr_reader :path

    def self.indirection
      self
    end

    def self.find(source, *)
      path = Side.ask('source', source)
      new(path) if path && File.exist?(path)
    end

    def initialize(path)
      @path = path
    end

    def content
      File.binread(path)
    end

    def ftype
      File.ftype(path)
    end

    def checksum
      "{sha256}#{Puppet::Util::Checksums.sha256_file(path)}"
    end
  end
end

Puppet.const_set(:FileServing, Module.new).then do |serving|
  %i[Content Metadata].each { |name| serving.const_set(name, Pullet::Served) }
end
