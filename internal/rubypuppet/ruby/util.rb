# frozen_string_literal: true

module Puppet
  # The helpers that types and providers inherit. Some more are written in Go.
  module Util
    module_function

    def withumask(mask)
      before = File.umask(mask)
      yield
    ensure
      File.umask(before) if before
    end

    def get_env(name, _mode = nil)
      ENV.fetch(name, nil)
    end

    def set_env(name, value = nil, _mode = nil)
      ENV[name] = value
    end

    def get_environment(_mode = nil)
      ENV.to_hash
    end

    def merge_environment(variables, _mode = nil)
      variables.each { |name, value| ENV[name.to_s] = value }
    end

    def create_erb(text)
      ERB.new(text, trim_mode: '-')
    end

    def symbolizehash(hash)
      hash.transform_keys { |key| key.respond_to?(:to_sym) ? key.to_sym : key }
    end

    def deterministic_rand(seed, limit)
      deterministic_rand_int(seed, limit).to_s
    end

    def deterministic_rand_int(seed, limit)
      Random.new(seed).rand(limit)
    end

    # Yields a file to write, and then puts that in the place of another in one step. The mode is for a new file.
    def replace_file(path, default_mode, **_options)
      raise DevError, 'replace_file requires a block' unless block_given?

      Tempfile.create('puppet') do |draft|
        yield draft
        draft.close unless draft.closed?
        mode = default_mode.is_a?(String) ? SymbolicFileMode.symbolic_mode_to_int(default_mode) : default_mode
        Pullet.replace(path.to_s, File.binread(draft.path), mode || 0o644)
      end
      Pathname.new(path)
    end

    def path_to_uri(path)
      URI::Generic.build(scheme: 'file', path: uri_encode(path))
    end

    def uri_to_path(uri)
      uri_unescape(uri.path) if uri.is_a?(URI)
    end

    def uri_encode(text, _options = {})
      text.b.gsub(%r{[^\w\-.!~*'();/?:@&=+$,\[\]]}n) { |byte| Kernel.format('%%%02X', byte.ord) }
    end

    def uri_query_encode(text)
      text && CGI.escape(text).gsub('+', '%20')
    end

    def uri_unescape(text)
      text.b.gsub(/%(\h\h)/) { Regexp.last_match(1).hex.chr }.force_encoding('UTF-8')
    end

    def thinmark
      began = Time.now
      yield
      Time.now - began
    end

    class << self
      %i[uid gid get_posix_field].each do |method|
        define_method(method) { |*arguments| POSIX.send(method, *arguments) }
      end
    end
  end
end

# Writing files.
module Pullet
  # Replaces a file by a rename. The applier has its own way, which also keeps labels and survives a crash.
  def self.replace(path, content, default_mode)
    old = File.stat(path) if File.exist?(path)
    draft = "#{path}.#{SecureRandom.hex(6)}"
    File.open(draft, 'wb', 0o600) { |file| file.write(content) }
    File.chown(old.uid, old.gid, draft) if old
    File.chmod(old ? old.mode & 0o7777 : default_mode, draft)
    File.rename(draft, path)
  end
end
