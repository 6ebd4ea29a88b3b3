# frozen_string_literal: true

module Puppet
  module Util
    # Digests of texts and files, in hexadecimal.
    module Checksums
      %w[md5 sha1 sha224 sha256 sha384 sha512].each do |kind|
        define_method(kind) { |text| OpenSSL::Digest.hexdigest(kind.upcase, text) }
        define_method("#{kind}_file") { |path| send(kind, File.binread(path)) }
        module_function kind, "#{kind}_file"
      end

      module_function

      def checksum?(text)
        text.to_s =~ /\A\{\w{3,10}\}\S+/
      end

      def sumtype(checksum)
        checksum[/\A\{(\w+)\}/, 1]
      end

      def sumdata(checksum)
        checksum[/\A\{\w+\}(.+)/, 1]
      end
    end

    # Differences between files, as the diff program prints them.
    module Diff
      module_function

      def diff(old, new)
        Execution.execute(['diff', '-u', old, new], failonfail: false, combine: false)
      end

      def string_file_diff(path, text)
        Tempfile.create('puppet-diffing') do |draft|
          draft.write(text)
          draft.flush
          notice("\n#{diff(path, draft.path)}")
        end
      end
    end

    # Tries a block again, with growing pauses.
    module RetryAction
      # The errors of retry_action.
      class RetryException < StandardError
        class NoBlockGiven < RetryException; end
        class NoRetriesGiven < RetryException; end
        class RetriesExceeded < RetryException; end
      end

      def self.retry_action(options = {})
        retries = options[:retries] or raise RetryException::NoRetriesGiven
        (0..retries).each do |attempt|
          return yield
        rescue *(options[:retry_exceptions] || [StandardError])
          sleep(((2**(attempt + 1)) - 1) * 0.1) if attempt < retries
        end
        raise RetryException::RetriesExceeded, "#{retries} exceeded"
      end
    end

    # Puppet's SELinux helpers, as they are without the selinux library. pullet keeps labels itself.
    module SELinux
      def selinux_support?
        false
      end

      def set_selinux_default_context(*); end
    end

    # File modes, as numbers or as chmod spells them.
    module SymbolicFileMode
      module_function

      def valid_symbolic_mode?(mode)
        clause = /[ugoa]*[-=+][-=+rstwxXugo]*/
        mode.is_a?(Integer) || mode.to_s.match?(/\A(0?[0-7]{1,4}|#{clause}(,#{clause})*)\z/)
      end

      def normalize_symbolic_mode(mode)
        return mode.to_s(8) if mode.is_a?(Integer)

        mode&.match?(/\A[0-7]+\z/) ? mode.to_i(8).to_s(8) : mode
      end

      def symbolic_mode_to_int(mode, current = 0, folder = nil)
        return mode if mode.is_a?(Integer)
        return mode.to_i(8) if mode.match?(/\A[0-7]+\z/)

        searchable = folder || current.anybits?(0o111) # what X asks
        FileUtils::Mode.symbolic(mode, Struct.new(:mode, :directory?).new(current, searchable))
      end
    end

    # Text from the system is UTF-8 already.
    module CharacterEncoding
      %w[convert_to_utf_8 override_encoding_to_utf_8].each do |method|
        define_singleton_method(method) { |text| text.dup.force_encoding('UTF-8') }
      end
    end

    # pullet manages the host that it runs on, and never a device.
    class NetworkDevice
      def self.current; end

      Pullet.lacks(self, 'Base Config Simple Transport')
    end
  end
end
