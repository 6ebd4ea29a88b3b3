# frozen_string_literal: true

require 'rspec-puppet'

# What puppetlabs_spec_helper gives a module.
module PuppetlabsSpec
  FIXTURE_DIR = File.expand_path('spec/fixtures')

  # Files under spec/fixtures. A spec's own are in the folder that has its path.
  module Fixtures
    def fixtures(*parts)
      File.join(FIXTURE_DIR, *parts)
    end

    def my_fixture_dir
      fixtures(RSpec::Native.here.first[%r{spec/(.*)_spec\.rb\z}, 1])
    end

    def my_fixture(name)
      path = File.join(my_fixture_dir, name)
      raise "fixture '#{path}' is not readable" unless File.readable?(path)

      path
    end

    def my_fixture_read(name)
      File.read(my_fixture(name))
    end

    def my_fixtures(pattern = '*', flags = 0, &block)
      files = Dir.glob(File.join(my_fixture_dir, pattern), flags)
      raise "fixture '#{pattern}' for #{my_fixture_dir} had no files!" if files.empty?

      block ? files.each(&block) : files
    end
  end

  # Temporary files.
  module Files
    # The interpreter removes them all when the suite ends.
    def self.cleanup; end

    def tmpdir(name)
      Dir.mktmpdir(name)
    end

    def tmpfilename(name)
      File.join(tmpdir(name), name)
    end
  end
end

def param_value(catalogue, type, title, name)
  catalogue.resource(type, title).parameters[name.to_sym]
end

def verify_contents(catalogue, title, lines)
  expect(param_value(catalogue, 'file', title, :content).split("\n") & lines).to match_array(lines.uniq)
end

RSpec.configure do |c|
  c.include(PuppetlabsSpec::Fixtures)
  c.extend(PuppetlabsSpec::Fixtures)
  c.environmentpath = File.expand_path('spec')
  c.module_path = [File.expand_path('spec/fixtures/modules'), ENV.fetch('MODULEPATH', nil)].compact.join(':')
  c.strict_variables = ENV['STRICT_VARIABLES'] != 'no'
end

$LOAD_PATH.concat(RSpec::Native.module_folders.map { |folder| File.join(folder, 'spec/lib') })
